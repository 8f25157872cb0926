#include "engine/rules.h"

#include "base/glob.h"
#include "base/memory.h"
#include "engine/runtimes.h"

#include <stdalign.h>

const char *const STREAM_NAMES[] = {"stdout", "stderr", NULL};
const char *const LEVEL_NAMES[] = {"none", "error", "warn", "info", "debug", "trace", NULL};
const char *const ACTION_NAMES[] = {"drop", "keep", "route", "remember", NULL};

enum {
    DEFAULT_HOLD_MS = 50
};

struct owned_block {
    struct owned_block *next;
    alignas(max_align_t) char bytes[];
};

struct ruleset *ruleset_create(void) {
    struct ruleset *set = memory_allocate_zeroed(1, sizeof *set);
    if (set == NULL) {
        return NULL;
    }
    set->layers = ruleset_allocate(set, sizeof(struct ruleset *));
    if (set->layers == NULL) {
        memory_free(set);
        return NULL;
    }
    set->layers[set->layer_count++] = set;
    set->max_level = LEVEL_INFO;
    set->hold_ms = DEFAULT_HOLD_MS;
    set->whole_lines = true;
    set->program = "";
    return set;
}

static void for_each_regex(const struct ruleset *set, void (*visit)(struct regex *)) {
    for (size_t i = 0; i < set->count; i++) {
        const struct rule *rule = &set->rules[i];
        visit(rule->pattern);
        visit(rule->block.boundary);
        visit(rule->block.open);
        visit(rule->block.having);
        visit(rule->block.ending);
    }
}

void ruleset_prepare(struct ruleset *set) {
    for (size_t i = 0; i < set->layer_count; i++) {
        prefilter_prepare(set->layers[i]->prefilter);
        for_each_regex(set->layers[i], regex_prepare);
    }
}

void ruleset_free(struct ruleset *set) {
    if (set == NULL) {
        return;
    }
    for_each_regex(set, regex_free);
    for (size_t i = 0; i < set->remembered_count; i++) {
        buffer_free(&set->remembered[i].value);
    }
    for (struct repeats *repeats = set->repeats; repeats != NULL; repeats = repeats->next) {
        repeats_free(repeats);
    }
    for (struct tally *tally = set->tallies; tally != NULL; tally = tally->next) {
        tally_free(tally);
    }
    while (set->owned != NULL) {
        struct owned_block *block = set->owned;
        set->owned = block->next;
        memory_free(block);
    }
    prefilter_free(set->prefilter);
    memory_free(set->remembered);
    memory_free(set->rules);
    memory_free(set);
}

void *ruleset_allocate(struct ruleset *set, size_t size) {
    struct owned_block *block = memory_allocate_zeroed(1, sizeof *block + size);
    if (block == NULL) {
        return NULL;
    }
    block->next = set->owned;
    set->owned = block;
    return block->bytes;
}

char *ruleset_copy(struct ruleset *set, struct text text) {
    char *copy = ruleset_allocate(set, text.length + 1);
    if (copy != NULL) {
        memcpy(copy, text.bytes, text.length);
    }
    return copy;
}

// A record is a JSON object, so a rule with `except_json` does not wrap it again.
static bool acts_twice(const struct rule *rule) {
    return rule->action == ACTION_ROUTE ||
           (!rule->except_json && (rule->first > 0 || rule->format != NULL));
}

static void note_rule_in_force(struct ruleset *set, const struct rule *rule) {
    const bool needs_level = rule->has_auto_level || rule->except_level != LEVEL_NONE ||
                             set->collect != NULL || set->recording != NULL;
    // A line continues another only if one library printed both.
    set->needs_caller |= rule->needs_caller || needs_level;
    set->needs_whole_stack |= rule->needs_whole_stack;
    set->needs_previous |= rule->after != NULL;
    set->needs_level |= needs_level;
    set->writes_json |= rule->except_json && rule->format != NULL && !rule->shown;
    set->spares_callers |= rule->except_library.count > 0 || set->writes_json ||
                           (rule_selects_by_caller(rule) && rule_needs_no_text(rule));
    set->acts_twice |= acts_twice(rule);
    set->has_replay |= rule->replay == CHOICE_ON;
    if (needs_level || rule->pattern == NULL || !regex_could_be_anchored(rule->pattern)) {
        set->any_start_can_match[STREAM_STDOUT] |= rule->on_stream[STREAM_STDOUT];
        set->any_start_can_match[STREAM_STDERR] |= rule->on_stream[STREAM_STDERR];
    }
}

static void note_rules_in_force(struct ruleset *set) {
    set->needs_caller = set->needs_whole_stack = set->needs_previous = set->needs_level = false;
    set->spares_callers = set->acts_twice = set->writes_json = set->has_replay = false;
    memset(set->any_start_can_match, 0, sizeof set->any_start_can_match);
    memset(set->fast_results, 0, sizeof set->fast_results);
    memset(set->known_callers, 0, sizeof set->known_callers);
    for (size_t i = 0; i < set->count; i++) {
        if (!set->rules[i].for_other_program) {
            note_rule_in_force(set, &set->rules[i]);
        }
    }
}

static bool is_for_other_program(const struct rule *rule, const char *program) {
    if (rule->program != NULL) {
        return program == NULL || !glob_matches(rule->program, program);
    }
    return rule->only_libraries && program != NULL && program_is_launcher(program);
}

void ruleset_select_program(struct ruleset *set, const char *program) {
    set->program = program != NULL ? program : "";
    for (size_t i = 0; i < set->count; i++) {
        set->rules[i].for_other_program = is_for_other_program(&set->rules[i], program);
    }
    note_rules_in_force(set);
}

bool ruleset_leaves_callers_to_children(const struct ruleset *set) {
    for (size_t i = 0; i < set->count; i++) {
        if (set->rules[i].action == ACTION_DROP && rule_selects_by_caller(&set->rules[i])) {
            return program_is_launcher(set->program);
        }
    }
    return false;
}

void ruleset_set_collector(struct ruleset *set, message_collector *collect, void *context) {
    set->collect = collect;
    set->collector = context;
    note_rules_in_force(set);
}

void ruleset_after_fork(struct ruleset *set) {
    lock_reset(&set->lock);
    for (struct tally *tally = set->tallies; tally != NULL; tally = tally->next) {
        tally_after_fork(tally);
    }
    for (struct repeats *repeats = set->repeats; repeats != NULL; repeats = repeats->next) {
        repeats_after_fork(repeats);
    }
}

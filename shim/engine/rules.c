#include "engine/rules.h"

#include "base/glob.h"
#include "base/memory.h"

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
    if (set != NULL) {
        set->max_level = LEVEL_INFO;
        set->hold_ms = DEFAULT_HOLD_MS;
        set->whole_lines = true;
        set->program = "";
    }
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
    prefilter_prepare(set->prefilter);
    for_each_regex(set, regex_prepare);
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

static void note_rule_in_force(struct ruleset *set, const struct rule *rule) {
    set->needs_caller |= rule->needs_caller;
    set->needs_whole_stack |= rule->needs_whole_stack;
    set->needs_previous |= rule->after != NULL;
    set->spares_callers |= rule->except_library.count > 0;
    if (rule->pattern == NULL || !regex_could_be_anchored(rule->pattern)) {
        set->any_start_can_match[STREAM_STDOUT] |= rule->on_stream[STREAM_STDOUT];
        set->any_start_can_match[STREAM_STDERR] |= rule->on_stream[STREAM_STDERR];
    }
}

void ruleset_select_program(struct ruleset *set, const char *program) {
    set->program = program != NULL ? program : "";
    set->needs_caller = false;
    set->needs_whole_stack = false;
    set->spares_callers = false;
    set->needs_previous = false;
    memset(set->fast_results, 0, sizeof set->fast_results);
    set->any_start_can_match[STREAM_STDOUT] = false;
    set->any_start_can_match[STREAM_STDERR] = false;
    for (size_t i = 0; i < set->count; i++) {
        struct rule *rule = &set->rules[i];
        rule->for_other_program =
            rule->program != NULL && (program == NULL || !glob_matches(rule->program, program));
        if (!rule->for_other_program) {
            note_rule_in_force(set, rule);
        }
    }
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

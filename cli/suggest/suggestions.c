#include "cli/suggest/suggestions.h"

#include "cli/report.h"
#include "cli/suggest/dry_run.h"
#include "cli/suggest/messages.h"
#include "cli/suggest/pattern.h"
#include "cli/suggest/rule_text.h"

#include <stdlib.h>

enum {
    MAX_RULE_BYTES = RULE_FILE_MAX_BYTES / 2, // the rest is for comments
    MAX_UNSAFE_GROUPS = 12,                   // more commented-out rules would go unread
    // The engine stops opening blocks once about 70 have failed on the same lines.
    MAX_BLOCKS_FOR_A_LINE = 32,
};

// Each mask has a bit for each of the group's lines.
struct group_state {
    enum unsafe_reason unsafe_reason;
    bool gets_rule;
    uint32_t taken;         // by the active rules
    uint32_t tried;         // by the rule that was tried last
    bool opens_tried;       // that rule is a block, which starts at the group's first line
    unsigned blocks_opened; // among the active rules
};

struct chooser {
    const struct template_table *table;
    const struct options *options;
    struct suggestions *suggestions;
    struct group_state *states; // in the order of the groups
    size_t rule_bytes;
};

struct line_marks {
    uint32_t taken;
    uint32_t next;
};

static void mark_line(void *context, const struct decision *decision) {
    struct line_marks *marks = context;
    marks->taken |= decision->rule != NULL ? marks->next : 0;
    marks->next <<= 1;
}

// Returns NULL for a message so long or odd that its regex does not compile.
static struct ruleset *load_alone(const struct buffer *rule) {
    char *file = NULL;
    require_memory(!rule->failed &&
                   asprintf(&file, "rules = (%.*s);", (int)rule->length, rule->bytes) >= 0);
    struct ruleset *rules = load_rules(&(struct load_request){.text = text_of(file)});
    free(file);
    return rules;
}

static bool opens_block(struct ruleset *rules, const struct group *group) {
    static struct regex_scratch scratch;
    regex_begin_line(&scratch);
    return rules != NULL && rules->rules[0].block.kind != BLOCK_NONE &&
           regex_match(rules->rules[0].pattern, group_line_at(group, 0).text, &scratch) ==
               REGEX_MATCH;
}

// Writes the rule, and sets every group's `tried`. Returns whether it takes its own example whole.
static bool write_and_try(const struct chooser *chooser, size_t index, bool uses_while,
                          struct suggestion *suggestion) {
    const struct rule_plan plan = {suggestion->group, suggestion->name.bytes,
                                   chooser->options->only, uses_while};
    buffer_clear(&suggestion->text);
    rule_text_write(&plan, &suggestion->text);
    struct ruleset *rules = load_alone(&suggestion->text);
    struct line_marks marks;
    struct dry_run dry_run;
    dry_run_begin(&dry_run, rules, STREAM_STDERR, mark_line, &marks);
    for (size_t i = 0; i < chooser->table->count; i++) {
        const struct group *group = chooser->table->groups[i];
        marks = (struct line_marks){.next = 1};
        dry_run_lines(&dry_run, group->origin, group->example);
        dry_run_finish(&dry_run);
        chooser->states[i].tried = marks.taken;
        chooser->states[i].opens_tried = opens_block(rules, group);
    }
    dry_run_free(&dry_run);
    ruleset_free(rules);
    return chooser->states[index].tried == (1U << suggestion->group->line_count) - 1;
}

static bool is_name_taken(const struct suggestions *suggestions, const char *name) {
    for (size_t i = 0; i < suggestions->count; i++) {
        if (strcmp(suggestions->items[i].name.bytes, name) == 0) {
            return true;
        }
    }
    return false;
}

// Names must differ, as rules of one name share one count.
static void choose_name(const struct suggestions *suggestions, struct suggestion *suggestion) {
    struct buffer *name = &suggestion->name;
    rule_text_write_name(suggestion->group, name);
    const size_t length = name->length;
    require_memory(buffer_append_byte(name, '\0'));
    for (uint64_t serial = 2; is_name_taken(suggestions, name->bytes); serial++) {
        name->length = length;
        buffer_append_byte(name, '-');
        buffer_append_number(name, serial);
        require_memory(buffer_append_byte(name, '\0'));
    }
}

static bool activates_all(const struct options *options) {
    return options->all || options->only.count > 0;
}

// The suggestion's rule must be the one that was tried last.
static void accept(struct chooser *chooser, struct suggestion *suggestion) {
    struct group_state *states = chooser->states;
    for (size_t i = 0; i < chooser->table->count && suggestion->unsafe_reason == SAFE; i++) {
        if (states[i].tried != 0 && unsafe_reason_protects_lines(states[i].unsafe_reason)) {
            suggestion->unsafe_reason = states[i].unsafe_reason;
            suggestion->unsafe_group = chooser->table->groups[i];
        }
    }
    suggestion->is_active = suggestion->unsafe_reason == SAFE || activates_all(chooser->options);
    for (size_t i = 0; i < chooser->table->count && suggestion->is_active; i++) {
        states[i].taken |= states[i].tried;
        states[i].blocks_opened += states[i].opens_tried;
    }
    chooser->rule_bytes += suggestion->text.length;
    chooser->suggestions->active += suggestion->is_active;
    chooser->suggestions->items[chooser->suggestions->count++] = *suggestion;
}

static void free_suggestion(struct suggestion *suggestion) {
    buffer_free(&suggestion->name);
    buffer_free(&suggestion->text);
}

static void suggest_for(struct chooser *chooser, size_t index) {
    const struct group_state *state = &chooser->states[index];
    const struct group *group = chooser->table->groups[index];
    // A rule whose first line an earlier one takes would never apply.
    if ((state->taken & 1) != 0) {
        return;
    }
    struct suggestion suggestion = {group, .unsafe_reason = state->unsafe_reason,
                                    .unsafe_group = group};
    choose_name(chooser->suggestions, &suggestion);
    const bool works = state->blocks_opened < MAX_BLOCKS_FOR_A_LINE &&
                       (write_and_try(chooser, index, false, &suggestion) ||
                        write_and_try(chooser, index, true, &suggestion));
    if (works && chooser->rule_bytes + suggestion.text.length <= MAX_RULE_BYTES) {
        accept(chooser, &suggestion);
    } else {
        chooser->suggestions->left_out++;
        free_suggestion(&suggestion);
    }
}

// A library's banner is noise though it comes once, and so is a message that the user has named.
static uint64_t min_count_for(const struct options *options, const struct group *group) {
    const bool once_is_enough =
        emitter_is_library(group->origin->emitter) || options->only.count > 0;
    return options->min_count ?: (once_is_enough ? 1 : DEFAULT_MIN_COUNT);
}

// Sets each group's `unsafe_reason`, and `gets_rule` for the noisiest.
static void choose_groups(const struct chooser *chooser) {
    size_t chosen = 0;
    size_t unsafe = 0;
    for (size_t i = 0; i < chooser->table->count; i++) {
        struct group *group = chooser->table->groups[i];
        struct group_state *state = &chooser->states[i];
        state->unsafe_reason = unsafe_reason_for(group, chooser->options->after_dashes);
        if (group->count < min_count_for(chooser->options, group)) {
            continue;
        }
        const bool is_off = state->unsafe_reason != SAFE && !activates_all(chooser->options);
        state->gets_rule = chosen < MAX_SUGGESTIONS && (!is_off || unsafe < MAX_UNSAFE_GROUPS);
        chosen += state->gets_rule;
        unsafe += is_off;
        chooser->suggestions->left_out += !state->gets_rule;
    }
}

void suggestions_make(struct template_table *table, const struct options *options,
                      struct suggestions *suggestions) {
    struct group_state *states = calloc(table->count + 1, sizeof *states);
    require_memory(states != NULL);
    struct chooser chooser = {table, options, suggestions, states, 0};
    choose_groups(&chooser);
    // Longer messages come first, or a shorter one's rule could take a part of them.
    for (size_t lines = MESSAGE_MAX_LINES; lines > 0; lines--) {
        for (size_t i = 0; i < table->count; i++) {
            if (states[i].gets_rule && table->groups[i]->line_count == lines) {
                suggest_for(&chooser, i);
            }
        }
    }
    for (size_t i = 0; i < table->count; i++) {
        const uint64_t lines = (uint64_t)__builtin_popcount(states[i].taken);
        suggestions->lines_taken += lines * table->groups[i]->own_count;
    }
    free(states);
}

void suggestions_free(struct suggestions *suggestions) {
    while (suggestions->count > 0) {
        free_suggestion(&suggestions->items[--suggestions->count]);
    }
}

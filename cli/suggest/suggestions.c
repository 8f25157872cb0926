#include "cli/suggest/suggestions.h"

#include "cli/report.h"
#include "cli/suggest/dry_run.h"
#include "cli/suggest/messages.h"

#include <stdlib.h>

enum {
    MAX_RULE_BYTES = RULE_FILE_MAX_BYTES / 2, // the rest is for comments
    MAX_UNSAFE_GROUPS = 12,                   // more commented-out rules would go unread
    // The engine stops opening blocks once about 70 have failed on the same lines.
    MAX_BLOCKS_FOR_A_LINE = 32,
};

// Each mask has a bit for each of the group's lines.
struct group_state {
    const char *protection;    // why no rule may take its lines, or NULL
    const char *unsafe_reason; // that, or why its own rule is unsafe, or NULL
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

// Returns why no rule may take the group's lines, even in passing, or NULL. Sets its `error_sign`.
// `from_command` is false for a saved log, whose lines have no origin.
static const char *reason_to_protect(struct group *group, bool from_command) {
    if (group->error_sign[0] == '\0') {
        const struct text words = error_words_in(group->example);
        snprintf(group->error_sign, sizeof group->error_sign, "%.*s", (int)words.length,
                 words.bytes);
    }
    if (group->error_sign[0] != '\0') {
        return "what looks like an error";
    }
    const struct emitter *emitter = group->origin->emitter;
    if (from_command && !emitter_is_library(emitter)) {
        return emitter->kind == EMITTER_UNKNOWN       ? "lines that may be the application's own"
               : emitter->kind == EMITTER_APPLICATION ? "the application's own lines"
                                                      : "what a launcher prints for other programs";
    }
    // An indented line belongs to the one above it. Any other may follow an error by chance.
    const bool is_indented = group->columns[0].token.gap > 0;
    return group->after_errors > (is_indented ? 0 : group->own_count / 2)
               ? "what seems to be part of an error"
               : NULL;
}

// Solvers print their results themselves, or have the application's callback do it.
static bool looks_like_result(const struct group *group) {
    bool has_figure = group->origin->emitter->kind == EMITTER_CALLBACK;
    for (size_t i = 1; i < group->column_count; i++) {
        const struct column *column = &group->columns[i];
        if (column[-1].token.label == LABEL_LEVEL) {
            return false;
        }
        const bool is_assigned = group_has_mark(group, i - 1, "=");
        const bool is_measured =
            column->has_fraction && (column->has_varied || group_has_mark(group, i - 1, ":"));
        has_figure |= column->token.form == FORM_NUMBER && column->token.label == LABEL_NONE &&
                      (is_assigned || is_measured);
    }
    return has_figure && group->origin->stream == STREAM_STDOUT;
}

// Returns why the group's own rule may take more than noise, or NULL.
static const char *reason_against_rule(const struct group *group, bool from_command) {
    if (group_has_mark(group, 0, "{") && group_has_mark(group, 1, "\"") &&
        (!from_command || group->origin->stream == STREAM_STDOUT)) {
        return "JSON, which is likely the application's own";
    }
    if (from_command && looks_like_result(group)) {
        return "what may be results, on stdout";
    }
    const bool has_library = origin_shows_library(group->origin);
    bool has_word = false;
    bool has_value = false;
    for (size_t i = 0; i < group->column_count; i++) {
        const struct column *column = &group->columns[i];
        if (column_is_status(column) && column->has_too_many) {
            return "any status, as there were too many to list";
        }
        // A value such as "core.12" counts as a word, unless it becomes a wildcard.
        const bool is_spelt =
            column->token.form == FORM_WORD ||
            (!has_library && matches("(?i)[a-z]{3}", token_text(group->example, &column->token)));
        has_word |= is_spelt && !column->letters_varied && column->token.label == LABEL_NONE;
        has_value |= token_is_value(&column->token) || column->has_varied;
    }
    // A library's line of marks alone, such as a closing brace, is matched exactly.
    return has_word || (!has_value && has_library) ? NULL : "more than noise, having no fixed word";
}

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
static struct ruleset *write_and_load(const struct rule_plan *plan, char **text) {
    free(*text);
    size_t length = 0;
    FILE *out = open_memstream(text, &length);
    require_memory(out != NULL);
    rule_text_write(out, plan);
    char *file = NULL;
    require_memory(fclose(out) == 0 && asprintf(&file, "rules = (%s);", *text) >= 0);
    struct ruleset *rules = load_rules(&(struct load_request){.text = text_of(file)});
    free(file);
    return rules;
}

static bool opens_block(const struct rule *rule, const struct group *group) {
    static struct regex_scratch scratch;
    regex_begin_line(&scratch);
    return rule->block.kind != BLOCK_NONE &&
           regex_match(rule->pattern, group_line(group, 0), &scratch) == REGEX_MATCH;
}

// Writes the rule, and sets every group's `tried`. Returns whether it takes its own example whole,
// and with `contains` no other.
static bool write_and_try(const struct chooser *chooser, size_t index, bool is_second_try,
                          struct suggestion *suggestion) {
    const struct rule_plan plan = {suggestion->group, suggestion->name, chooser->options->only,
                                   is_second_try};
    struct ruleset *rules = write_and_load(&plan, &suggestion->text);
    if (rules == NULL) {
        return false;
    }
    struct line_marks marks;
    struct dry_run dry_run;
    dry_run_begin(&dry_run, rules, STREAM_STDERR, mark_line, &marks);
    bool takes_other = false;
    for (size_t i = 0; i < chooser->table->count; i++) {
        const struct group *group = chooser->table->groups[i];
        marks = (struct line_marks){.next = 1};
        dry_run_lines(&dry_run, group->origin, group->example);
        dry_run_finish(&dry_run);
        chooser->states[i].tried = marks.taken;
        chooser->states[i].opens_tried = opens_block(&rules->rules[0], group);
        takes_other |= i != index && marks.taken != 0;
    }
    const bool is_too_wide = takes_other && regex_is_literal(rules->rules[0].pattern);
    dry_run_free(&dry_run);
    ruleset_free(rules);
    return !is_too_wide && chooser->states[index].tried == (1U << plan.group->line_count) - 1;
}

static bool is_name_taken(const struct suggestions *suggestions, const char *name) {
    for (size_t i = 0; i < suggestions->count; i++) {
        if (strcmp(suggestions->items[i].name, name) == 0) {
            return true;
        }
    }
    return false;
}

// Names must differ, as rules of one name share one count.
static void choose_name(const struct suggestions *suggestions, struct suggestion *suggestion) {
    char *name = suggestion->name;
    rule_text_name(suggestion->group, name);
    const size_t length = strlen(name);
    for (int serial = 2; is_name_taken(suggestions, name); serial++) {
        snprintf(name + length, RULE_NAME_BYTES - length, "-%d", serial);
    }
}

static bool activates_all(const struct options *options) {
    return options->all || options->only.count > 0;
}

// The suggestion's rule must be the one that was tried last.
static void accept(struct chooser *chooser, struct suggestion *suggestion) {
    struct group_state *states = chooser->states;
    for (size_t i = 0; i < chooser->table->count && suggestion->unsafe_reason == NULL; i++) {
        if (states[i].tried != 0 && states[i].protection != NULL) {
            suggestion->unsafe_reason = states[i].protection;
            suggestion->unsafe_group = chooser->table->groups[i];
        }
    }
    suggestion->is_active = suggestion->unsafe_reason == NULL || activates_all(chooser->options);
    for (size_t i = 0; i < chooser->table->count && suggestion->is_active; i++) {
        states[i].taken |= states[i].tried;
        states[i].blocks_opened += states[i].opens_tried;
    }
    chooser->rule_bytes += strlen(suggestion->text);
    chooser->suggestions->items[chooser->suggestions->count++] = *suggestion;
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
    if (works && chooser->rule_bytes + strlen(suggestion.text) <= MAX_RULE_BYTES) {
        accept(chooser, &suggestion);
    } else {
        chooser->suggestions->left_out++;
        free(suggestion.text);
    }
}

// A library's banner is noise though it comes once, and so is a message that the user has named.
static uint64_t min_count_for(const struct options *options, const struct group *group) {
    const bool once_is_enough =
        emitter_is_library(group->origin->emitter) || options->only.count > 0;
    return options->min_count ?: (once_is_enough ? 1 : DEFAULT_MIN_COUNT);
}

// Sets each group's `protection`, and `gets_rule` for the noisiest.
static void choose_groups(const struct chooser *chooser) {
    const bool from_command = chooser->options->after_dashes;
    size_t chosen = 0;
    size_t unsafe = 0;
    for (size_t i = 0; i < chooser->table->count; i++) {
        struct group *group = chooser->table->groups[i];
        struct group_state *state = &chooser->states[i];
        state->protection = reason_to_protect(group, from_command);
        if (group->count < min_count_for(chooser->options, group)) {
            continue;
        }
        state->unsafe_reason = state->protection ?: reason_against_rule(group, from_command);
        const bool is_off = state->unsafe_reason != NULL && !activates_all(chooser->options);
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
        suggestions->has_slow_lines |= lines > 0 && table->groups[i]->is_slow;
    }
    free(states);
}

void suggestions_free(struct suggestions *suggestions) {
    while (suggestions->count > 0) {
        free(suggestions->items[--suggestions->count].text);
    }
}

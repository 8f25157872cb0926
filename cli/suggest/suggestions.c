#include "cli/suggest/suggestions.h"

#include "cli/report.h"
#include "cli/suggest/dry_run.h"
#include "cli/suggest/messages.h"
#include "cli/suggest/rule_name.h"
#include "cli/suggest/rule_text.h"

#include <stdlib.h>

// The rest of a rule file is for comments.
enum {
    MAX_RULE_BYTES = RULE_FILE_MAX_BYTES / 2
};

// What is known of a group. The masks have a bit for each of its lines.
struct group_state {
    enum unsafe_reason unsafe_reason;
    bool is_settled; // it has its rule, or will get none
    uint32_t taken;  // by the active rules
    uint32_t tried;  // by the rule on trial
};

struct selection {
    const struct template_table *template_table;
    const struct policy *policy;
    struct suggestions *suggestions;
    struct group_state *group_states; // in the order of the groups
    size_t rule_bytes;
};

struct marking {
    uint32_t taken;
    uint32_t next;
};

static uint32_t all_lines_of(const struct group *group) {
    return (1U << group->line_count) - 1;
}

static void mark_line(void *context, const struct decision *decision) {
    struct marking *marking = context;
    marking->taken |= decision->rule != NULL ? marking->next : 0;
    marking->next <<= 1;
}

// NULL for a message so odd that no regex can hold it.
static struct ruleset *load_alone(const struct buffer *rule) {
    struct buffer file = {0};
    buffer_append_string(&file, "rules = (\n");
    buffer_append(&file, buffer_text(rule));
    buffer_append_string(&file, ");\n");
    require_memory(!rule->failed && !file.failed);
    struct ruleset *rules = load_rules(&(struct load_request){.text = buffer_text(&file)});
    buffer_free(&file);
    return rules;
}

static void stay_silent(void *context, struct text warning) {
    (void)context;
    (void)warning;
}

// Sets every group's `tried`.
static void try_rule(const struct selection *selection, const struct buffer *rule) {
    struct ruleset *rules = load_alone(rule);
    struct marking marking;
    struct dry_run dry_run;
    dry_run_begin(&dry_run, rules, STREAM_STDERR, mark_line, &marking);
    dry_run.callbacks.warn = stay_silent;
    for (size_t i = 0; i < selection->template_table->count; i++) {
        const struct group *group = selection->template_table->groups[i];
        marking = (struct marking){.next = 1};
        dry_run_lines(&dry_run, group->origin, group->example);
        dry_run_finish(&dry_run);
        selection->group_states[i].tried = marking.taken;
    }
    dry_run_free(&dry_run);
    ruleset_free(rules);
}

static bool is_part_of(const struct group *part, const struct group *whole) {
    while (part->merged_into != NULL) {
        part = part->merged_into;
    }
    return part == whole;
}

static bool takes_its_own(const struct selection *selection, size_t index) {
    return selection->group_states[index].tried ==
           all_lines_of(selection->template_table->groups[index]);
}

static bool takes_others(const struct selection *selection, const struct group *group) {
    for (size_t i = 0; i < selection->template_table->count; i++) {
        if (selection->group_states[i].tried != 0 &&
            !is_part_of(selection->template_table->groups[i], group)) {
            return true;
        }
    }
    return false;
}

static bool is_name_taken(const struct suggestions *suggestions, const char *name) {
    for (size_t i = 0; i < suggestions->count; i++) {
        if (strcmp(suggestions->items[i].name.bytes, name) == 0) {
            return true;
        }
    }
    return false;
}

// Rules of one name would share one count.
static void choose_name(const struct suggestions *suggestions, struct suggestion *suggestion) {
    struct buffer *name = &suggestion->name;
    rule_name_write(suggestion->group, name);
    const size_t length = name->length;
    require_memory(buffer_append_byte(name, '\0'));
    for (uint64_t serial = 2; is_name_taken(suggestions, name->bytes); serial++) {
        name->length = length;
        buffer_append_byte(name, '-');
        buffer_append_number(name, serial);
        require_memory(buffer_append_byte(name, '\0'));
    }
}

// Leaves the rule on trial. False if it does not even take its own example.
static bool write_and_try(const struct selection *selection, size_t index,
                          struct suggestion *suggestion) {
    choose_name(selection->suggestions, suggestion);
    rule_text_write(suggestion->group, suggestion->name.bytes, STYLE_PLAIN, &suggestion->text);
    try_rule(selection, &suggestion->text);
    const bool is_too_wide =
        suggestion->group->line_count == 1 && takes_others(selection, suggestion->group);
    if (is_too_wide || !takes_its_own(selection, index)) {
        buffer_clear(&suggestion->text);
        rule_text_write(suggestion->group, suggestion->name.bytes, STYLE_THOROUGH,
                        &suggestion->text);
        try_rule(selection, &suggestion->text);
    }
    return takes_its_own(selection, index);
}

// Whether the rule on trial would take lines from a longer message that is yet to get its rule.
static bool must_wait(const struct selection *selection, const struct group *group) {
    for (size_t i = 0; i < selection->template_table->count; i++) {
        const struct group_state *other = &selection->group_states[i];
        if (other->tried != 0 && !other->is_settled &&
            selection->template_table->groups[i]->line_count > group->line_count) {
            return true;
        }
    }
    return false;
}

static void look_for_harm(const struct selection *selection, struct suggestion *suggestion) {
    for (size_t i = 0; i < selection->template_table->count && suggestion->unsafe_reason == SAFE;
         i++) {
        const struct group_state *other = &selection->group_states[i];
        const struct group *group = selection->template_table->groups[i];
        if (other->tried != 0 && unsafe_reason_protects_lines(other->unsafe_reason)) {
            suggestion->unsafe_reason = other->unsafe_reason;
            suggestion->unsafe_group = group;
        }
    }
}

static void accept(struct selection *selection, struct suggestion *suggestion) {
    look_for_harm(selection, suggestion);
    suggestion->is_active = suggestion->unsafe_reason == SAFE || selection->policy->all;
    for (size_t i = 0; i < selection->template_table->count && suggestion->is_active; i++) {
        selection->group_states[i].taken |= selection->group_states[i].tried;
    }
    selection->rule_bytes += suggestion->text.length;
    selection->suggestions->active += suggestion->is_active;
    selection->suggestions->items[selection->suggestions->count++] = *suggestion;
}

static void free_suggestion(struct suggestion *suggestion) {
    buffer_free(&suggestion->name);
    buffer_free(&suggestion->text);
}

static void consider(struct selection *selection, size_t index) {
    struct suggestions *suggestions = selection->suggestions;
    struct group_state *group_state = &selection->group_states[index];
    const struct group *group = selection->template_table->groups[index];
    struct suggestion suggestion = {group, .unsafe_reason = group_state->unsafe_reason,
                                    .unsafe_group = group};
    group_state->is_settled = true;
    // A rule whose first line an earlier one takes would fail its own example.
    if ((group_state->taken & 1) != 0) {
        return;
    }
    // Rules that cannot be drafted count too, which bounds the time.
    const bool has_room = suggestions->count + suggestions->left_out < MAX_SUGGESTIONS;
    if (!has_room || !write_and_try(selection, index, &suggestion) ||
        selection->rule_bytes + suggestion.text.length > MAX_RULE_BYTES) {
        suggestions->left_out++;
    } else if (must_wait(selection, group)) {
        group_state->is_settled = false;
    } else {
        accept(selection, &suggestion);
        return;
    }
    free_suggestion(&suggestion);
}

// A library's banner is noise though it comes once.
static uint64_t fewest_repeats(const struct policy *policy, const struct group *group) {
    const struct emitter *emitter = group->origin->emitter;
    const bool is_library = emitter->kind == EMITTER_LIBRARY || emitter->kind == EMITTER_CALLBACK;
    return policy->min_count ?: (is_library && !emitter->is_launcher ? 1 : FEWEST_REPEATS);
}

void suggestions_make(struct template_table *template_table, const struct policy *policy,
                      struct suggestions *suggestions) {
    struct group_state *group_states = calloc(template_table->count + 1, sizeof *group_states);
    require_memory(group_states != NULL);
    struct selection selection = {template_table, policy, suggestions, group_states, 0};
    for (size_t i = 0; i < template_table->count; i++) {
        struct group *group = template_table->groups[i];
        group_states[i].unsafe_reason = unsafe_reason_for(group, policy->from_command);
        group_states[i].is_settled = group->count < fewest_repeats(policy, group);
    }
    for (size_t i = 0; i < template_table->count; i++) {
        if (!group_states[i].is_settled) {
            consider(&selection, i);
        }
    }
    // Those that had to wait, longest first.
    for (size_t lines = MESSAGE_MAX_LINES; lines > 0; lines--) {
        for (size_t i = 0; i < template_table->count; i++) {
            if (!group_states[i].is_settled && template_table->groups[i]->line_count == lines) {
                consider(&selection, i);
            }
        }
    }
    for (size_t i = 0; i < template_table->count; i++) {
        const uint64_t lines = (uint64_t)__builtin_popcount(group_states[i].taken);
        suggestions->lines_taken += lines * template_table->groups[i]->own_count;
    }
    free(group_states);
}

void suggestions_free(struct suggestions *suggestions) {
    while (suggestions->count > 0) {
        free_suggestion(&suggestions->items[--suggestions->count]);
    }
}

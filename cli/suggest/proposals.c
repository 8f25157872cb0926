#include "cli/suggest/proposals.h"

#include "cli/report.h"
#include "cli/suggest/draft.h"
#include "cli/suggest/judge.h"
#include "cli/suggest/messages.h"
#include "cli/suggest/name.h"

#include <stdlib.h>

// The rest of a rule file is for comments.
enum {
    MAX_RULE_BYTES = RULE_FILE_MAX_BYTES / 2
};

// What is known of a group. The masks have a bit for each of its lines.
struct standing {
    enum unsafe_reason unsafe_reason;
    bool is_settled; // it has its rule, or will get none
    uint32_t taken;  // by the active rules
    uint32_t tried;  // by the rule on trial
};

struct selection {
    const struct template_table *template_table;
    const struct policy *policy;
    struct proposals *proposals;
    struct standing *standings; // in the order of the groups
    size_t rule_bytes;
};

struct marking {
    uint32_t taken;
    uint32_t next;
};

static uint32_t all_lines_of(const struct group *group) {
    return (1U << group->line_count) - 1;
}

static void mark_line(void *context, const struct ruling *ruling) {
    struct marking *marking = context;
    marking->taken |= ruling->rule != NULL ? marking->next : 0;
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
    struct filter_run filter_run;
    filter_run_begin(&filter_run, rules, STREAM_STDERR, mark_line, &marking);
    filter_run.callbacks.warn = stay_silent;
    for (size_t i = 0; i < selection->template_table->count; i++) {
        const struct group *group = selection->template_table->groups[i];
        marking = (struct marking){.next = 1};
        filter_run_lines(&filter_run, group->origin, group->example);
        filter_run_finish(&filter_run);
        selection->standings[i].tried = marking.taken;
    }
    filter_run_free(&filter_run);
    ruleset_free(rules);
}

static bool is_part_of(const struct group *part, const struct group *whole) {
    while (part->merged_into != NULL) {
        part = part->merged_into;
    }
    return part == whole;
}

static bool takes_its_own(const struct selection *selection, size_t index) {
    return selection->standings[index].tried ==
           all_lines_of(selection->template_table->groups[index]);
}

static bool takes_others(const struct selection *selection, const struct group *group) {
    for (size_t i = 0; i < selection->template_table->count; i++) {
        if (selection->standings[i].tried != 0 &&
            !is_part_of(selection->template_table->groups[i], group)) {
            return true;
        }
    }
    return false;
}

static bool is_name_taken(const struct proposals *proposals, const char *name) {
    for (size_t i = 0; i < proposals->count; i++) {
        if (strcmp(proposals->items[i].name.bytes, name) == 0) {
            return true;
        }
    }
    return false;
}

// Rules of one name would share one count.
static void choose_name(const struct proposals *proposals, struct proposal *proposal) {
    struct buffer *name = &proposal->name;
    name_write(proposal->group, name);
    const size_t length = name->length;
    require_memory(buffer_append_byte(name, '\0'));
    for (uint64_t serial = 2; is_name_taken(proposals, name->bytes); serial++) {
        name->length = length;
        buffer_append_byte(name, '-');
        buffer_append_number(name, serial);
        require_memory(buffer_append_byte(name, '\0'));
    }
}

// Leaves the rule on trial. False if it does not even take its own example.
static bool draft(const struct selection *selection, size_t index, struct proposal *proposal) {
    choose_name(selection->proposals, proposal);
    draft_rule(proposal->group, proposal->name.bytes, DRAFT_PLAIN, &proposal->text);
    try_rule(selection, &proposal->text);
    const bool is_too_wide =
        proposal->group->line_count == 1 && takes_others(selection, proposal->group);
    if (is_too_wide || !takes_its_own(selection, index)) {
        buffer_clear(&proposal->text);
        draft_rule(proposal->group, proposal->name.bytes, DRAFT_THOROUGH, &proposal->text);
        try_rule(selection, &proposal->text);
    }
    return takes_its_own(selection, index);
}

// Whether the rule on trial would take lines from a longer message that is yet to get its rule.
static bool must_wait(const struct selection *selection, const struct group *group) {
    for (size_t i = 0; i < selection->template_table->count; i++) {
        const struct standing *other = &selection->standings[i];
        if (other->tried != 0 && !other->is_settled &&
            selection->template_table->groups[i]->line_count > group->line_count) {
            return true;
        }
    }
    return false;
}

static void look_for_harm(const struct selection *selection, struct proposal *proposal) {
    for (size_t i = 0; i < selection->template_table->count && proposal->unsafe_reason == SAFE;
         i++) {
        const struct standing *other = &selection->standings[i];
        const struct group *group = selection->template_table->groups[i];
        if (other->tried != 0 && unsafe_reason_protects_lines(other->unsafe_reason)) {
            proposal->unsafe_reason = other->unsafe_reason;
            proposal->doubted = group;
        }
    }
}

static void accept(struct selection *selection, struct proposal *proposal) {
    look_for_harm(selection, proposal);
    proposal->is_active = proposal->unsafe_reason == SAFE || selection->policy->all;
    for (size_t i = 0; i < selection->template_table->count && proposal->is_active; i++) {
        selection->standings[i].taken |= selection->standings[i].tried;
    }
    selection->rule_bytes += proposal->text.length;
    selection->proposals->active += proposal->is_active;
    selection->proposals->items[selection->proposals->count++] = *proposal;
}

static void free_proposal(struct proposal *proposal) {
    buffer_free(&proposal->name);
    buffer_free(&proposal->text);
}

static void consider(struct selection *selection, size_t index) {
    struct proposals *proposals = selection->proposals;
    struct standing *standing = &selection->standings[index];
    const struct group *group = selection->template_table->groups[index];
    struct proposal proposal = {group, .unsafe_reason = standing->unsafe_reason, .doubted = group};
    standing->is_settled = true;
    // A rule whose first line an earlier one takes would fail its own example.
    if ((standing->taken & 1) != 0) {
        return;
    }
    // Rules that cannot be drafted count too, which bounds the time.
    const bool has_room = proposals->count + proposals->left_out < MAX_PROPOSALS;
    if (!has_room || !draft(selection, index, &proposal) ||
        selection->rule_bytes + proposal.text.length > MAX_RULE_BYTES) {
        proposals->left_out++;
    } else if (must_wait(selection, group)) {
        standing->is_settled = false;
    } else {
        accept(selection, &proposal);
        return;
    }
    free_proposal(&proposal);
}

// A library's banner is noise though it comes once.
static uint64_t fewest_repeats(const struct policy *policy, const struct group *group) {
    const struct printer *printer = group->origin->printer;
    const bool is_library = printer->kind == PRINTER_LIBRARY || printer->kind == PRINTER_CALLBACK;
    return policy->min_count ?: (is_library && !printer->is_launcher ? 1 : FEWEST_REPEATS);
}

void proposals_make(struct template_table *template_table, const struct policy *policy,
                    struct proposals *proposals) {
    struct standing *standings = calloc(template_table->count + 1, sizeof *standings);
    require_memory(standings != NULL);
    struct selection selection = {template_table, policy, proposals, standings, 0};
    for (size_t i = 0; i < template_table->count; i++) {
        struct group *group = template_table->groups[i];
        standings[i].unsafe_reason = unsafe_reason_for(group, policy->from_command);
        standings[i].is_settled = group->count < fewest_repeats(policy, group);
    }
    for (size_t i = 0; i < template_table->count; i++) {
        if (!standings[i].is_settled) {
            consider(&selection, i);
        }
    }
    // Those that had to wait, longest first.
    for (size_t lines = MESSAGE_MAX_LINES; lines > 0; lines--) {
        for (size_t i = 0; i < template_table->count; i++) {
            if (!standings[i].is_settled && template_table->groups[i]->line_count == lines) {
                consider(&selection, i);
            }
        }
    }
    for (size_t i = 0; i < template_table->count; i++) {
        const uint64_t lines = (uint64_t)__builtin_popcount(standings[i].taken);
        proposals->lines_taken += lines * template_table->groups[i]->own_count;
    }
    free(standings);
}

void proposals_free(struct proposals *proposals) {
    while (proposals->count > 0) {
        free_proposal(&proposals->items[--proposals->count]);
    }
}

// Chooses the groups that get a rule, and tries each rule on all that was seen.
#pragma once

#include "base/buffer.h"
#include "cli/suggest/unsafe_reason.h"

enum {
    FEWEST_REPEATS = 3,
    MAX_SUGGESTIONS = 500,
};

struct policy {
    bool from_command;
    bool all;           // no rule is commented out
    uint64_t min_count; // 0 for the default
};

struct suggestion {
    const struct group *group;
    enum unsafe_reason unsafe_reason;
    const struct group
        *unsafe_group; // the group itself, or another whose lines the rule would take
    bool is_active;
    struct buffer name;
    struct buffer text;
};

struct suggestions {
    size_t count;
    size_t active;
    size_t left_out;
    uint64_t lines_taken; // by the active ones
    struct suggestion items[MAX_SUGGESTIONS];
};

// The template table must be sorted.
void suggestions_make(struct template_table *template_table, const struct policy *policy,
                      struct suggestions *suggestions);
void suggestions_free(struct suggestions *suggestions);

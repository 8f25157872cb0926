// Chooses the groups that get a rule, and tries each rule on an example of every group.
#pragma once

#include "base/buffer.h"
#include "cli/options.h"
#include "cli/suggest/unsafe_reason.h"

enum {
    DEFAULT_MIN_COUNT = 3,
    MAX_SUGGESTIONS = 500,
};

struct suggestion {
    const struct group *group;
    enum unsafe_reason unsafe_reason;
    const struct group *unsafe_group; // `group` itself, or another whose lines the rule would take
    bool is_active;
    struct buffer name;
    struct buffer text;
};

// The items are in the order in which the rules must be tried.
struct suggestions {
    size_t count;
    size_t active;
    size_t left_out;      // groups that were seen often enough, but got no rule
    uint64_t lines_taken; // by the active rules
    struct suggestion items[MAX_SUGGESTIONS];
};

// The table must be sorted, and `suggestions` all zeros.
void suggestions_make(struct template_table *table, const struct options *options,
                      struct suggestions *suggestions);
void suggestions_free(struct suggestions *suggestions);

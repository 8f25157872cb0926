// Chooses the groups that get a rule, and tries each rule on an example of every group.
#pragma once

#include "cli/options.h"
#include "cli/suggest/rule_text.h"

enum {
    DEFAULT_MIN_COUNT = 3,
    MAX_SUGGESTIONS = 500,
};

struct suggestion {
    const struct group *group;
    const char *unsafe_reason;        // words that follow "it would take", or NULL
    const struct group *unsafe_group; // `group` itself, or another whose lines the rule would take
    bool is_active;
    char name[RULE_NAME_BYTES];
    char *text;
};

// The items are in the order in which the rules must be tried.
struct suggestions {
    size_t count;
    size_t left_out;      // groups that were seen often enough, but got no rule
    uint64_t lines_taken; // by the active rules
    bool has_slow_lines;  // among those
    struct suggestion items[MAX_SUGGESTIONS];
};

// The table must be sorted, and `suggestions` all zeros.
void suggestions_make(struct template_table *table, const struct options *options,
                      struct suggestions *suggestions);
void suggestions_free(struct suggestions *suggestions);

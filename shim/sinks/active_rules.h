// A ruleset with its destinations. Both live as long as anyone filters with them.
#pragma once

#include "sinks/sinks.h"

struct active_rules {
    struct ruleset *rules;
    struct sinks *sinks;
    _Atomic size_t users;
};

// Takes over `rules`, with the caller as the first user. NULL if memory ran out: they are freed.
struct active_rules *active_rules_create(struct ruleset *rules,
                                         const struct sinks_callbacks *callbacks);

// Adds a user to a set that has one, and returns the set.
struct active_rules *active_rules_ref(struct active_rules *used);
// It may be NULL.
void active_rules_unref(struct active_rules *used);

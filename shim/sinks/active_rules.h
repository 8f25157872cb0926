// A ruleset with its destinations. Both live as long as anyone filters with them.
#pragma once

#include "sinks/sinks.h"

struct active_rules {
    struct ruleset *rules;
    struct sinks *sinks;
    _Atomic size_t users;
    uint64_t latest_listing; // lets a list of layers skip a set that it has already
    size_t part_count;
    struct active_rules *parts[]; // of a stack, which is a user of each
};

// Takes over `rules`, with the caller as the first user. NULL if memory ran out: they are freed.
struct active_rules *active_rules_create(struct ruleset *rules,
                                         const struct sinks_callbacks *callbacks);

// A set that tries these sets in turn. NULL if memory ran out.
struct active_rules *active_rules_stack(struct active_rules *const *parts, size_t count,
                                        const struct sinks_callbacks *callbacks);

// Adds a user to a set that has one, and returns the set.
struct active_rules *active_rules_ref(struct active_rules *used);
// It may be NULL.
void active_rules_unref(struct active_rules *used);

// A ruleset with its destinations. Both live as long as anyone judges with them.
#pragma once

#include "sinks/sinks.h"

struct rules_in_use {
    struct ruleset *rules;
    struct sinks *sinks;
    _Atomic size_t users;
};

// Takes over `rules`, with the caller as the first user. NULL if memory ran out: they are freed.
struct rules_in_use *rules_in_use_create(struct ruleset *rules, const struct sinks_host *host);

// Adds a user to a set that has one, and returns the set.
struct rules_in_use *rules_in_use_share(struct rules_in_use *used);
// It may be NULL.
void rules_in_use_give(struct rules_in_use *used);

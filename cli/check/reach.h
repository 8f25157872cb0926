// Finds rules that can never apply. It warns only where it is sure.
#pragma once

#include "engine/rules.h"

// Call it first, or rules that only repeat an earlier pattern may be missed.
void reach_prepare(struct ruleset *rules);

// True if it gave a warning.
bool reach_warn(const struct ruleset *rules, const struct rule *rule);

// Warns of each preset that has no rule left that can apply, and returns how many there are.
size_t reach_warn_of_presets(const struct ruleset *rules);

static inline bool rule_is_from_preset(const struct rule *rule) {
    return rule->is_from_preset;
}

// Two presets may know the same message, and the user cannot change either.
bool rules_may_overlap(const struct rule *one, const struct rule *other);

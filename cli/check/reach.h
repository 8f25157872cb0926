// Finds rules that can never apply. It warns only where it is sure.
#pragma once

#include "engine/rules.h"

struct reach {
    const struct ruleset *rules;
    uint64_t *pattern_hashes; // one for each rule, as every pair of rules is compared
};

struct reach reach_begin(const struct ruleset *rules);
void reach_free(struct reach *reach);

// True if it gave a warning.
bool reach_warn(const struct reach *reach, const struct rule *rule);

// Warns of each preset that has no rule left that can apply, and returns how many there are.
size_t reach_warn_of_presets(const struct reach *reach);

bool rule_is_from_preset(const struct rule *rule);

// Two presets may know the same message, and the user cannot change either.
bool rules_may_overlap(const struct rule *one, const struct rule *other);

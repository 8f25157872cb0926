// Layers are rulesets that apply together. The first rule of the first layer that applies to a line
// decides, and each layer keeps its own counts, limits and destinations.
#pragma once

#include "engine/rules.h"

// A set with no rules of its own that stands for these loaded sets, in this order. There must be at
// least one, and they must outlive it. NULL if memory ran out. Free it with ruleset_free.
struct ruleset *layers_stack(struct ruleset *const *layers, size_t count);

// The one set whose rules apply, if that is so for every thread. Otherwise NULL.
static inline struct ruleset *layers_only_one(const struct ruleset *rules) {
    return rules->layer_count == 1 && rules->layers[0]->thread == 0 ? rules->layers[0] : NULL;
}

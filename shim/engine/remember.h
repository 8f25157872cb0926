// The values that `remember` rules store, for each thread and for the process.
#pragma once

#include "engine/subject.h"

// Stores the named groups of the latest match, which must be the rule's on `text`.
void remember_groups(const struct engine *engine, const struct rule *rule, struct text text);

// Its bytes are NULL if the name is not set. It may use the workspace's other_text.
struct text remember_lookup(const struct engine *engine, const char *name);

// The first layer's entry for the name, or NULL if no rule remembers it.
const struct remembered *remember_find(const struct ruleset *rules, const char *name);

// The name's place in rules->remembered, or remembered_count if it has none.
size_t remember_index_of(const struct ruleset *rules, const char *name);

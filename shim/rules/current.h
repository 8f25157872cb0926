// The rules that are in force: a base set from the environment, and the application's layers ahead
// of it. They can change while threads print: whoever filters with a set keeps it alive, and moves
// on to the next when it has no line or block open.
#pragma once

#include "sinks/active_rules.h"

#include <sys/queue.h>

// Call once, before the first rules.
void current_rules_start(const struct sinks_callbacks *callbacks);

// Gives `rules` their destinations. NULL if memory ran out: they are freed.
struct active_rules *current_rules_activate(struct ruleset *rules);

// Makes `rules` the base set. False if memory ran out: they are freed, and nothing changes.
bool current_rules_replace(struct ruleset *rules);

// A layer's place in the order. Several may have the same rules, which then count once.
struct rules_layer {
    struct active_rules *rules; // the caller keeps them alive until the layer is removed
    LIST_ENTRY(rules_layer) link;
};

// Puts the layer first, or with `is_behind` first among those that are behind all others. Both
// take constant time, and return false, with nothing changed, if another thread is stuck.
bool current_rules_add(struct rules_layer *layer, bool is_behind);
bool current_rules_remove(struct rules_layer *layer);

// NULL before the first rules. Give the result back with active_rules_unref.
struct active_rules *current_rules_ref(void);
// The same for the base set alone.
struct active_rules *current_base_rules_ref(void);
bool current_rules_are(const struct active_rules *used);

void current_rules_after_fork(void);

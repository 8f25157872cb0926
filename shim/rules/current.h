// The rules that are in force. They can be replaced while threads print: whoever filters with a set
// keeps it alive, and moves on to the next when it has no line or block open.
#pragma once

#include "sinks/active_rules.h"

// Call once, before the first rules.
void current_rules_start(const struct sinks_callbacks *callbacks);

// Takes over `rules`. False if memory ran out: they are freed, and nothing changes.
bool current_rules_replace(struct ruleset *rules);

// NULL before the first rules. Give the result back with active_rules_unref.
struct active_rules *current_rules_ref(void);
// The same for the base set alone.
struct active_rules *current_base_rules_ref(void);
bool current_rules_are(const struct active_rules *used);

void current_rules_after_fork(void);

// One rule's keys to a struct rule. Internal to the loader.
#pragma once

#include "loader/values.h"

// Spares growing the list of rules step by step. False if memory ran out.
bool reserve_rules(struct loading *loading, size_t extra);

void read_rule(struct loading *loading, const config_setting_t *group);

// Adds the rule of one regex in QUIET_DROP.
void add_drop_rule(struct loading *loading, struct text pattern);
// And that of one glob in QUIET_DROP_LIBRARY, which must live as long as the ruleset.
void add_library_drop_rule(struct loading *loading, const char *glob);

// Fills in what depends on the settings, once all files are read.
void complete_rule(const struct loading *loading, struct rule *rule);

// Adds a rule of the current source for both streams, with no other key. NULL if memory ran out.
struct rule *add_rule(struct loading *loading, unsigned line);

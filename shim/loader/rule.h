// One rule's keys to a struct rule. Internal to the loader.
#pragma once

#include "loader/values.h"

void read_rule(struct loading *loading, const config_setting_t *group);

// Adds the rule that QUIET_DROP stands for.
void add_drop_rule(struct loading *loading, const char *pattern);
// And that of one glob in QUIET_DROP_LIBRARY, which must live as long as the ruleset.
void add_library_drop_rule(struct loading *loading, const char *glob);

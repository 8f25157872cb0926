// Warns of a QUIET_SHOW that names no rule, as it would seem to show that nothing was hidden.
#pragma once

#include "engine/rules.h"

bool glob_names_a_rule(const char *glob, const struct ruleset *rules);

// Notes which of the variable's globs name one of these rules.
void show_note_rules(const struct ruleset *rules);

// One warning for each glob that has named none.
void show_warn(void);

// Turns the values of `mute` and QUIET_MUTE into rules. Internal to the loader.
#pragma once

#include "loader/loading.h"

// The value stands at this line of the current source, and must live as long as the ruleset.
void request_mute(struct loading *loading, unsigned line, const char *value);

// Adds a rule for each value that was requested.
void add_mute_rules(struct loading *loading);

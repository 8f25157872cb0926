// Filters a command's output through pipes, for programs that a preload cannot see into.
#pragma once

#include "engine/rules.h"

// Returns the command's exit status, or dies by the signal that it died by. It takes over the
// rules, which must come from rule_source_load.
int relay(struct ruleset *rules, char *const *argv);

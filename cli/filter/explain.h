// Shows each line with its verdict and rule, and carries out nothing.
#pragma once

#include "cli/options.h"

// False if a log could not be read.
bool explain_logs(struct ruleset *rules, const struct options *options);

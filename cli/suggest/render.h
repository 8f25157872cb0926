// Prints what was found.
#pragma once

#include "cli/suggest/analysis.h"
#include "cli/suggest/suggestions.h"

void render_rule_file(const struct analysis *analysis, const struct policy *policy,
                      const struct suggestions *suggestions);

// One line on stderr, for the user who has sent stdout to a file.
void render_outcome(const struct analysis *analysis, const struct policy *policy,
                    const struct suggestions *suggestions);

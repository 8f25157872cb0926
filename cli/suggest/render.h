// Prints what was found.
#pragma once

#include "cli/suggest/proposals.h"
#include "cli/suggest/study.h"

void render_rule_file(const struct study *study, const struct policy *policy,
                      const struct proposals *proposals);

// One line on stderr, for the user who has sent stdout to a file.
void render_outcome(const struct study *study, const struct policy *policy,
                    const struct proposals *proposals);

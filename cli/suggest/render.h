// Prints the suggested rule file.
#pragma once

#include "cli/suggest/analysis.h"
#include "cli/suggest/suggestions.h"

#include <stdio.h>

void render_rule_file(FILE *out, const struct analysis *analysis,
                      const struct suggestions *suggestions);

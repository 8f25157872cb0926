// Builds the regex for one line of a group's messages.
#pragma once

#include "cli/suggest/template_table.h"

#include <stdio.h>

// Writes the regex for the line at `index`, without '^'. A value that never varied stays literal,
// unless `widens` is set. Levels and statuses always do. The regex stops before the first token
// that starts at `stop` in the example or later.
void pattern_write(FILE *out, const struct group *group, size_t index, bool widens, size_t stop);

// A wildcard that takes plain words must not take "error", "failed" and the like.
#define ERROR_WORD_START "(?i:err|fa[it]|crit)"

// Writes a regex for exactly this text. Like every pattern, it reads the same inside a rule file's
// string, as it escapes quotation marks and spells a backslash \x5c.
void pattern_write_literal(FILE *out, struct text text);

// Finds a line's level, be it a word, a letter or a number.
#pragma once

#include "cli/suggest/parsed_line.h"

// Each says whether the token is one, and raises the alarm at a letter or a number that stands for
// an error or worse.
bool levels_read_word(struct parsed_line *parsed, size_t index);
bool levels_read_priority(struct parsed_line *parsed, size_t index);

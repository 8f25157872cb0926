// Finds a line's level, be it a word, a letter or a number.
#pragma once

#include "cli/suggest/reading.h"

// Each says whether the token is one, and raises the alarm at a letter or a number that stands for
// an error or worse.
bool levels_read_word(struct reading *reading, size_t index);
bool levels_read_priority(struct reading *reading, size_t index);

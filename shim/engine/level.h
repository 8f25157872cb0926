// Finds the level that a line is marked with, such as "ERROR 4:", "[warn]", "W0301" or "<3>".
#pragma once

#include "base/text.h"
#include "engine/rules.h"

// The level of the line's first marker, or LEVEL_NONE if it has none. Fatal, critical and the like
// are LEVEL_ERROR. The line may end in a newline. Safe in a signal handler, and bounded in time.
enum level level_of_line(struct text line);

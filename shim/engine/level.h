// Finds the level that a line is marked with, such as "ERROR 4:", "[warn]", "W0301" or "<3>".
#pragma once

#include "base/text.h"
#include "engine/rules.h"

struct level_marker {
    enum level level; // LEVEL_NONE without a marker; fatal, critical and the like are LEVEL_ERROR
    struct text text; // the word or number in the line, without its punctuation
};

// The line's first marker. `line` is the text that rules see, without colour escapes.
// Safe in a signal handler. It reads only the start of a long line.
struct level_marker level_marker_of_line(struct text line);

static inline enum level level_of_line(struct text line) {
    return level_marker_of_line(line).level;
}

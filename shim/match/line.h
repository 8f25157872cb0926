// Where a line ends, and the text of it that rules see.
#pragma once

#include "base/buffer.h"

enum {
    ESCAPE = 0x1b
};

// A longer line passes unfiltered.
enum {
    LINE_LIMIT = 1024 * 1024
};

struct line {
    struct text bytes; // with its ending
    size_t body;       // the length without it
    bool has_escapes;
};

// The first line of `input`. It ends in "\n", "\r\n" or "\r", or where the input does.
struct line line_first(struct text input);

// False also for a line that the input ends with "\r": a "\n" may yet follow.
bool line_is_finished(struct line line, struct text input);

// The line without its ending, ANSI escapes and NUL padding. The result may point into `scratch`,
// which is marked as failed if memory ran out.
struct text line_text(struct line line, struct buffer *scratch);

// Where in the line's bytes the character at `offset` in its text stands.
size_t line_position_of(struct line line, size_t offset);

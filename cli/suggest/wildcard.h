// The piece of regex for one place in a message: no wider than what has stood there calls for.
#pragma once

#include "base/buffer.h"
#include "cli/suggest/column.h"

// Whether it holds bytes that only a regex can show, as \xNN.
bool wildcard_needs_escapes(struct text text);
void wildcard_write_literal(struct text text, struct buffer *regex);

// One or more of `members` and of a column's `marks`.
void wildcard_write_class(const char *members, uint16_t marks, struct buffer *regex);

// The wildcard does not reach past `closing_mark`, unless that is '\0'.
void wildcard_write(const struct column *column, struct text example, char closing_mark,
                    struct buffer *regex);

// The piece of regex for one place in a message: no wider than what has stood there calls for.
#pragma once

#include "base/buffer.h"
#include "cli/suggest/slot.h"

// Whether it holds bytes that only a regex can show, as \xNN.
bool wildcard_needs_escapes(struct text text);
void wildcard_write_literal(struct text text, struct buffer *regex);

// One or more of `members` and of a slot's `marks`.
void wildcard_write_class(const char *members, uint16_t marks, struct buffer *regex);

// The wildcard does not reach past `closing_mark`, unless that is '\0'.
void wildcard_write(const struct slot *slot, struct text example, char closing_mark,
                    struct buffer *regex);

#pragma once

#include "base/buffer.h"

// Appends the inside of a JSON string. Bytes that are not UTF-8 become U+FFFD.
void json_append_escaped(struct buffer *out, struct text text);

// Whether the text is one valid JSON object in UTF-8, with nothing but white space around it.
bool json_is_object(struct text text);

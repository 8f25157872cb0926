#pragma once

#include "base/text.h"

static inline bool utf8_continues(char byte) {
    return ((unsigned char)byte & 0xC0) == 0x80;
}

// At most the first `max` bytes, and no part of a character.
static inline struct text utf8_cut(struct text text, size_t max) {
    if (text.length <= max) {
        return text;
    }
    for (int stepped = 0; stepped < 3 && max > 0 && utf8_continues(text.bytes[max]); stepped++) {
        max--;
    }
    return text_slice(text, 0, max);
}

// A header and a body of known length, as in LSP. Both pass unfiltered.
#pragma once

#include "base/text.h"

#include <stdint.h>

enum frame_place {
    FRAME_BEFORE_HEADER_LINE,
    FRAME_IN_HEADER_LINE,
    FRAME_IN_BODY
};

struct frame {
    enum frame_place place;
    uint64_t body_left;
};

// Stands after the header line that gave the length. False if that is not a number.
bool frame_begin(struct frame *frame, struct text length);

// Moves past the bytes that belong to the frame, and returns how many do.
size_t frame_skip(struct frame *frame, struct text bytes);

static inline bool frame_has_ended(const struct frame *frame) {
    return frame->place == FRAME_IN_BODY && frame->body_left == 0;
}

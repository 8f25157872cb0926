#include "engine/frame.h"

enum {
    MAX_DIGITS = 18
};

bool frame_begin(struct frame *frame, struct text length) {
    *frame = (struct frame){FRAME_BEFORE_HEADER_LINE, 0};
    for (size_t i = 0; i < length.length; i++) {
        if (i == MAX_DIGITS || length.bytes[i] < '0' || length.bytes[i] > '9') {
            return false;
        }
        frame->body_left = frame->body_left * 10 + (uint64_t)(length.bytes[i] - '0');
    }
    return length.length > 0;
}

size_t frame_skip(struct frame *frame, struct text bytes) {
    size_t header = 0;
    while (header < bytes.length && frame->place != FRAME_IN_BODY) {
        const char byte = bytes.bytes[header++];
        if (byte == '\n') {
            const bool is_blank = frame->place == FRAME_BEFORE_HEADER_LINE;
            frame->place = is_blank ? FRAME_IN_BODY : FRAME_BEFORE_HEADER_LINE;
        } else if (byte != '\r') {
            frame->place = FRAME_IN_HEADER_LINE;
        }
    }
    const size_t rest = bytes.length - header;
    const size_t body = rest < frame->body_left ? rest : frame->body_left;
    frame->body_left -= body;
    return header + body;
}

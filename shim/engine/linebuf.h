// The lines that one writer has begun, and the record of who printed them.
#pragma once

#include "engine/callbacks.h"

enum linebuf_mode {
    LINEBUF_FILTERING,
    LINEBUF_PASSING,      // the start of the line has been released, so its rest passes
    LINEBUF_AFTER_CR,     // a line that ended in '\r' has passed, and a '\n' would belong to it
    LINEBUF_AFTER_CUT_CR, // the same for a line that did not pass
    LINEBUF_IN_FRAME,
};

struct open_block {
    struct rule *rule; // NULL when no block is open
    size_t rule_number;
    size_t length;
    size_t last_line; // where it starts in the block
    uint32_t lines;
    uint32_t depth;
    bool having_met;
};

enum frame_state {
    FRAME_BEFORE_HEADER_LINE,
    FRAME_IN_HEADER_LINE,
    FRAME_IN_BODY
};

// A header and a body of known length, as in LSP. Both pass unfiltered.
struct frame {
    enum frame_state state;
    uint64_t body_left;
};

// What is known of a held line only at the time when it is printed.
struct line_origin {
    const struct caller *caller;
    enum level own_level;
};

// How far one writer's text has been filtered. All zeros is a fresh one for stdout.
struct linebuf {
    enum stream stream;
    enum linebuf_mode mode;
    bool is_out_of_scope; // the text is data, so rules only count and record it

    // held: [done with ... | start: an open block, lines to filter ... | finished: unfinished line]
    struct buffer held;
    size_t start;
    size_t finished;
    struct open_block block;
    struct frame frame;
    struct buffer origins;       // of the held lines
    struct line_origin released; // of the line whose rest passes, in LINEBUF_PASSING

    // What bounds the filtering of held lines again and again: see held_lines.c.
    int64_t scan_credit;
    const struct rule *failed_rule;
    size_t failed_until;

    bool last_passed;
};

static inline struct text linebuf_held(const struct linebuf *linebuf) {
    return text_from(buffer_text(&linebuf->held), linebuf->start);
}

static inline size_t linebuf_unfinished_length(const struct linebuf *linebuf) {
    return linebuf->held.length - linebuf->finished;
}

static inline bool linebuf_has_block(const struct linebuf *linebuf) {
    return linebuf->block.rule != NULL;
}

static inline struct text linebuf_unfinished(const struct linebuf *linebuf) {
    return text_from(buffer_text(&linebuf->held), linebuf->finished);
}

static inline bool linebuf_is_idle(const struct linebuf *linebuf) {
    return linebuf->mode == LINEBUF_FILTERING && linebuf->held.length == 0;
}

// Whether the next byte continues a line, be its start held or out.
static inline bool linebuf_is_in_line(const struct linebuf *linebuf) {
    const struct text unfinished = linebuf_unfinished(linebuf);
    return unfinished.length > 0 ? !text_ends_with(unfinished, '\r')
                                 : linebuf->mode == LINEBUF_PASSING;
}

// Takes bytes off the end of the unfinished line.
void linebuf_shorten(struct linebuf *linebuf, size_t length);

// Forgets whatever is held. The line buffer stays usable.
void linebuf_reset(struct linebuf *linebuf);
void linebuf_free(struct linebuf *linebuf);

// Sets the origin of the unfinished line, which may be yet to begin.
void linebuf_set_origin(struct linebuf *linebuf, struct line_origin origin);
// The origin of the line at this position in the held bytes.
struct line_origin linebuf_origin_at(const struct linebuf *linebuf, size_t position);

// Lets go of the bytes before linebuf->start, when that is worth the copying.
void linebuf_compact(struct linebuf *linebuf);

// Call it after the header line that gave the length. False if that is not a number.
bool frame_begin(struct frame *frame, struct text length);

// Moves past the bytes that belong to the frame, and returns how many do.
size_t frame_skip(struct frame *frame, struct text bytes);

static inline bool frame_has_ended(const struct frame *frame) {
    return frame->state == FRAME_IN_BODY && frame->body_left == 0;
}

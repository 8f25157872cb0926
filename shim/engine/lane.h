// The lines that one writer has begun, and the record of who printed them.
#pragma once

#include "engine/frame.h"
#include "engine/host.h"

enum lane_mode {
    LANE_JUDGING,
    LANE_PASSING,      // the start of the line has been released, so its rest passes
    LANE_AFTER_CR,     // a line that ended in '\r' has passed, and a '\n' would belong to it
    LANE_AFTER_CUT_CR, // the same for a line that did not pass
    LANE_IN_FRAME,
};

struct open_block {
    struct rule *rule; // NULL when no block is open
    size_t length;
    size_t last_line; // where it starts in the block
    uint32_t lines;
    uint32_t depth;
    bool having_met;
};

// How far one writer's text has been judged. All zeros is a fresh one for stdout.
struct lane {
    enum stream stream;
    enum lane_mode mode;

    // held: [done with ... | start: an open block, lines to judge ... | finished: unfinished line]
    struct buffer held;
    size_t start;
    size_t finished;
    struct open_block block;
    struct frame frame;
    struct buffer callers; // who printed the held lines

    // What bounds the judging of held lines again and again: see held_lines.c.
    int64_t scan_credit;
    const struct rule *failed_rule;
    size_t failed_until;

    bool last_passed;
};

static inline struct text lane_held(const struct lane *lane) {
    return text_from(buffer_text(&lane->held), lane->start);
}

static inline size_t lane_unfinished_length(const struct lane *lane) {
    return lane->held.length - lane->finished;
}

static inline bool lane_has_block(const struct lane *lane) {
    return lane->block.rule != NULL;
}

static inline struct text lane_unfinished(const struct lane *lane) {
    return text_from(buffer_text(&lane->held), lane->finished);
}

static inline bool lane_is_idle(const struct lane *lane) {
    return lane->mode == LANE_JUDGING && lane->held.length == 0;
}

// Whether the next byte continues a line, be its start held or out.
static inline bool lane_is_in_line(const struct lane *lane) {
    const struct text unfinished = lane_unfinished(lane);
    return unfinished.length > 0 ? !text_ends_with(unfinished, '\r') : lane->mode == LANE_PASSING;
}

// Takes bytes off the end of the unfinished line.
void lane_shorten(struct lane *lane, size_t length);

// Forgets whatever is held. The lane stays usable.
void lane_reset(struct lane *lane);
void lane_free(struct lane *lane);

// Notes the caller of a line that is about to be held.
void lane_note_caller(struct lane *lane, const struct caller *caller);
// The caller of the line at lane->start.
const struct caller *lane_first_caller(const struct lane *lane);
const struct caller *lane_last_caller(const struct lane *lane);

// Lets go of the bytes before lane->start, when that is worth the copying.
void lane_compact(struct lane *lane);

#include "engine/lane.h"

enum {
    MOST_SPENT_BYTES = 2 * 1024 * 1024
};

// From `position` in the held bytes up to the next note, lines came from `caller`.
struct caller_note {
    size_t position;
    const struct caller *caller;
};

static struct caller_note *notes_of(const struct lane *lane) {
    return (struct caller_note *)lane->callers.bytes;
}

static size_t note_count(const struct lane *lane) {
    return lane->callers.length / sizeof(struct caller_note);
}

static size_t notes_up_to(const struct lane *lane, size_t position) {
    size_t low = 0;
    size_t high = note_count(lane);
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (notes_of(lane)[middle].position <= position) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static const struct caller *caller_at(const struct lane *lane, size_t position) {
    const size_t count = notes_up_to(lane, position);
    return count > 0 ? notes_of(lane)[count - 1].caller : NULL;
}

void lane_note_caller(struct lane *lane, const struct caller *caller) {
    const struct caller_note note = {lane->held.length, caller};
    if (caller != caller_at(lane, note.position)) {
        buffer_append(&lane->callers, (struct text){(const char *)&note, sizeof note});
    }
}

const struct caller *lane_first_caller(const struct lane *lane) {
    return caller_at(lane, lane->start);
}

const struct caller *lane_last_caller(const struct lane *lane) {
    return caller_at(lane, lane->finished);
}

static size_t shifted(size_t position, size_t by) {
    return position > by ? position - by : 0;
}

void lane_compact(struct lane *lane) {
    const size_t spent = lane->start;
    if (spent == lane->held.length) {
        const enum lane_mode mode = lane->mode;
        lane_reset(lane);
        lane->mode = mode;
        return;
    }
    if (spent < lane->held.length - spent && spent < MOST_SPENT_BYTES) {
        return;
    }
    const size_t spent_notes = shifted(notes_up_to(lane, spent), 1);
    buffer_remove_front(&lane->callers, spent_notes * sizeof(struct caller_note));
    for (size_t i = 0; i < note_count(lane); i++) {
        notes_of(lane)[i].position = shifted(notes_of(lane)[i].position, spent);
    }
    buffer_remove_front(&lane->held, spent);
    lane->start = 0;
    lane->finished -= spent;
    lane->failed_until = shifted(lane->failed_until, spent);
}

void lane_shorten(struct lane *lane, size_t length) {
    lane->held.length -= length;
}

void lane_reset(struct lane *lane) {
    lane->mode = LANE_JUDGING;
    lane->block.rule = NULL;
    lane->start = 0;
    lane->finished = 0;
    lane->scan_credit = 0;
    lane->failed_until = 0;
    buffer_trim(&lane->held);
    buffer_trim(&lane->callers);
}

void lane_free(struct lane *lane) {
    lane_reset(lane);
    buffer_free(&lane->held);
    buffer_free(&lane->callers);
}

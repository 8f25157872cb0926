#include "engine/linebuf.h"

enum {
    MAX_SPENT_BYTES = 2 * 1024 * 1024,
    MAX_LENGTH_DIGITS = 18
};

// From `position` in the held bytes up to the next note, lines have this origin.
struct origin_note {
    size_t position;
    struct line_origin origin;
};

static struct origin_note *notes_of(const struct linebuf *linebuf) {
    return (struct origin_note *)linebuf->origins.bytes;
}

static size_t note_count(const struct linebuf *linebuf) {
    return linebuf->origins.length / sizeof(struct origin_note);
}

static size_t notes_up_to(const struct linebuf *linebuf, size_t position) {
    size_t low = 0;
    size_t high = note_count(linebuf);
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (notes_of(linebuf)[middle].position <= position) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

struct line_origin linebuf_origin_at(const struct linebuf *linebuf, size_t position) {
    const size_t count = notes_up_to(linebuf, position);
    return count > 0 ? notes_of(linebuf)[count - 1].origin : (struct line_origin){0};
}

// Of several notes at one position, the last counts.
void linebuf_set_origin(struct linebuf *linebuf, struct line_origin origin) {
    const struct origin_note note = {linebuf->finished, origin};
    const struct line_origin known = linebuf_origin_at(linebuf, note.position);
    if (origin.caller != known.caller || origin.own_level != known.own_level) {
        buffer_append(&linebuf->origins, (struct text){(const char *)&note, sizeof note});
    }
}

static size_t shifted(size_t position, size_t by) {
    return position > by ? position - by : 0;
}

void linebuf_compact(struct linebuf *linebuf) {
    const size_t spent = linebuf->start;
    if (spent == linebuf->held.length) {
        const enum linebuf_mode mode = linebuf->mode;
        linebuf_reset(linebuf);
        linebuf->mode = mode;
        return;
    }
    if (spent < linebuf->held.length - spent && spent < MAX_SPENT_BYTES) {
        return;
    }
    const size_t spent_notes = shifted(notes_up_to(linebuf, spent), 1);
    buffer_remove_front(&linebuf->origins, spent_notes * sizeof(struct origin_note));
    for (size_t i = 0; i < note_count(linebuf); i++) {
        notes_of(linebuf)[i].position = shifted(notes_of(linebuf)[i].position, spent);
    }
    buffer_remove_front(&linebuf->held, spent);
    linebuf->start = 0;
    linebuf->finished -= spent;
    linebuf->failed_until = shifted(linebuf->failed_until, spent);
}

void linebuf_shorten(struct linebuf *linebuf, size_t length) {
    linebuf->held.length -= length;
}

void linebuf_reset(struct linebuf *linebuf) {
    linebuf->mode = LINEBUF_FILTERING;
    linebuf->block.rule = NULL;
    linebuf->start = 0;
    linebuf->finished = 0;
    linebuf->scan_credit = 0;
    linebuf->failed_until = 0;
    linebuf->released.own_level = LEVEL_NONE;
    buffer_trim(&linebuf->held);
    buffer_trim(&linebuf->origins);
}

void linebuf_free(struct linebuf *linebuf) {
    linebuf_reset(linebuf);
    buffer_free(&linebuf->held);
    buffer_free(&linebuf->origins);
}

bool frame_begin(struct frame *frame, struct text length) {
    *frame = (struct frame){FRAME_BEFORE_HEADER_LINE, 0};
    for (size_t i = 0; i < length.length; i++) {
        if (i == MAX_LENGTH_DIGITS || length.bytes[i] < '0' || length.bytes[i] > '9') {
            return false;
        }
        frame->body_left = frame->body_left * 10 + (uint64_t)(length.bytes[i] - '0');
    }
    return length.length > 0;
}

size_t frame_skip(struct frame *frame, struct text bytes) {
    size_t header = 0;
    while (header < bytes.length && frame->state != FRAME_IN_BODY) {
        const char byte = bytes.bytes[header++];
        if (byte == '\n') {
            const bool is_blank = frame->state == FRAME_BEFORE_HEADER_LINE;
            frame->state = is_blank ? FRAME_IN_BODY : FRAME_BEFORE_HEADER_LINE;
        } else if (byte != '\r') {
            frame->state = FRAME_IN_HEADER_LINE;
        }
    }
    const size_t rest = bytes.length - header;
    const size_t body = rest < frame->body_left ? rest : frame->body_left;
    frame->body_left -= body;
    return header + body;
}

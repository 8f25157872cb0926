// The life of a queue's writers, and the record of when their pieces came.
#pragma once

#include "output/queue_state.h"

// From `start` in the unfinished line up to the next record, the text came at this count.
struct arrival {
    uint64_t count;
    size_t start;
};

// The author's own writer for the descriptor, or else the shared one, or NULL.
struct writer *writer_find(const struct queue *queue, const struct author *author, int fd);
// NULL if memory ran out.
struct writer *writer_open(struct queue *queue, int fd);
void writer_give_to(struct writer *writer, struct author *author);
// Makes the writer shared, unless its descriptor has a shared writer already.
void writer_share(const struct queue *queue, struct writer *writer);
// Forgets the writer's text, and lets the rest of its line pass.
void writer_reset(struct writer *writer);
// Closes the writers that have nothing open, and updates the queue's cached flags.
void writers_close_idle(struct queue *queue);

// Points the call's engine at one of the writer's line buffers, and afterwards away from it.
struct engine *writer_begin_filtering(struct queue_call *call, struct writer *writer,
                                      struct linebuf *linebuf);
void writer_end_filtering(struct queue_call *call, struct writer *writer);

// Applies an ending to the line buffer that the engine points at.
void writer_end_linebuf(struct engine *engine, enum ending ending);

// Whether a rule that needs no text to decide, such as a mute, takes the writer's unfinished line.
bool writer_is_hidden(struct queue_call *call, struct writer *writer);

// The unfinished line has grown by `added` bytes, or has been replaced by fewer.
void writer_note_arrival(struct queue *queue, struct writer *writer, size_t added);

static inline const struct arrival *writer_arrivals(const struct writer *writer) {
    return (const struct arrival *)writer->arrivals.bytes;
}

static inline size_t writer_piece_count(const struct writer *writer) {
    return writer->arrivals.length / sizeof(struct arrival);
}

// Whether the writer holds pieces that no whole line has overtaken, so their order still means
// something.
static inline bool writer_is_in_order(const struct queue *queue, const struct writer *writer) {
    return writer_piece_count(writer) > 0 &&
           writer_arrivals(writer)[0].count > queue->latest_line_end;
}

static inline bool writer_has_block(const struct writer *writer) {
    return linebuf_has_block(&writer->linebuf) || linebuf_has_block(&writer->interruption.linebuf);
}

static inline bool writer_holds_text(const struct writer *writer) {
    return writer->linebuf.held.length > 0 || writer->interruption.linebuf.held.length > 0;
}

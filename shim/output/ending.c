#include "output/ending.h"

#include "output/interruption.h"
#include "output/outgoing.h"
#include "output/writer.h"

static void run_engine(struct queue_call *call, struct writer *writer, enum ending ending) {
    interruption_end(call, writer, ending);
    writer_end_linebuf(writer_begin_filtering(call, writer, &writer->linebuf), ending);
    writer_end_filtering(call, writer);
}

// A format is filled in with the values of the thread that printed, which may be using its
// workspace just now.
static void run_engine_for_author(struct queue_call *call, struct writer *writer,
                                  enum ending ending) {
    if (writer->author == call->author) {
        run_engine(call, writer, ending);
        return;
    }
    struct workspace *own = call->engine.workspace;
    struct workspace borrowed = {0};
    if (writer->author != NULL) {
        workspace_copy_values(&borrowed, &writer->author->workspace);
    }
    call->engine.workspace = &borrowed;
    run_engine(call, writer, ending);
    call->engine.workspace = own;
    workspace_free(&borrowed);
}

// Leaves what the unfinished line has become in `leaving`.
static void end_writer(struct queue_call *call, struct writer *writer) {
    // The lines of a block are whole, and go first. Only a finished line can still join them.
    if (writer->ending != FINISH && linebuf_has_block(&writer->linebuf)) {
        run_engine_for_author(call, writer, CUT_BLOCK);
    }
    const size_t length = linebuf_unfinished_length(&writer->linebuf);
    const bool has_others = call->queue->writers->next != NULL;
    if (has_others && writer->ending != CUT_BLOCK &&
        buffer_reserve(&writer->released, writer->linebuf.held.length)) {
        call->capture = &writer->released;
    }
    run_engine_for_author(call, writer, writer->ending);
    call->capture = NULL;
    writer->leaving = buffer_text(&writer->released);
    writer->pieces_left = writer_piece_count(writer);
    // Text that a rule has changed no longer consists of its pieces.
    if (writer->leaving.length != length && writer->pieces_left > 1) {
        writer->arrivals.length = sizeof(struct arrival);
        writer->pieces_left = 1;
    }
}

static const struct arrival *next_piece(const struct writer *writer) {
    static const struct arrival UNRECORDED = {0};
    const size_t index = writer_piece_count(writer) - writer->pieces_left;
    return writer->pieces_left > 0 ? &writer_arrivals(writer)[index] : &UNRECORDED;
}

static struct text take_piece(struct writer *writer) {
    struct text piece = writer->leaving;
    if (writer->pieces_left > 1) {
        const size_t length = next_piece(writer)[1].start - next_piece(writer)->start;
        piece.length = length < piece.length ? length : piece.length;
        writer->pieces_left--;
    }
    writer->leaving = text_from(writer->leaving, piece.length);
    return piece;
}

// The writer whose next leaving piece came first, or NULL.
static struct writer *earliest_leaving(const struct queue *queue) {
    struct writer *earliest = NULL;
    for (struct writer *writer = queue->writers; writer != NULL; writer = writer->next) {
        if (writer->leaving.length > 0 &&
            (earliest == NULL || next_piece(writer)->count < next_piece(earliest)->count)) {
            earliest = writer;
        }
    }
    return earliest;
}

// Whether leaving text would overtake a piece that nothing has overtaken so far.
static bool would_overtake(const struct queue *queue) {
    uint64_t latest_leaving = 0;
    uint64_t earliest_staying = UINT64_MAX;
    for (const struct writer *writer = queue->writers; writer != NULL; writer = writer->next) {
        const struct arrival *arrivals = writer_arrivals(writer);
        const size_t count = writer_piece_count(writer);
        if (writer->leaving.length > 0 && count > 0 && arrivals[count - 1].count > latest_leaving) {
            latest_leaving = arrivals[count - 1].count;
        }
        if (writer->ending < RELEASE && writer_is_in_order(queue, writer) &&
            arrivals[0].count < earliest_staying) {
            earliest_staying = arrivals[0].count;
        }
    }
    return earliest_staying < latest_leaving;
}

// Pieces of several threads have mixed in one line, so there is nothing left to untangle in it.
static void share_mixed_line(struct queue *queue) {
    struct writer *first = NULL;
    for (struct writer *writer = queue->writers; writer != NULL; writer = writer->next) {
        if (writer->leaving.length == 0 || writer->linebuf.mode != LINEBUF_PASSING) {
            continue;
        }
        if (first != NULL && first->fd == writer->fd) {
            writer_share(queue, first);
        }
        first = first != NULL ? first : writer;
    }
}

void ending_apply(struct queue_call *call) {
    struct queue *queue = call->queue;
    for (struct writer *writer = queue->writers; writer != NULL; writer = writer->next) {
        if (writer->ending != KEEP_WAITING) {
            end_writer(call, writer);
        }
    }
    const bool takes_others_along = would_overtake(queue);
    for (struct writer *writer = queue->writers; writer != NULL; writer = writer->next) {
        if (takes_others_along && writer->ending < RELEASE && writer_is_in_order(queue, writer)) {
            writer->ending = RELEASE;
            end_writer(call, writer);
        }
    }
    share_mixed_line(queue);
    for (struct writer *writer = NULL; (writer = earliest_leaving(queue)) != NULL;) {
        call->fd = writer->fd;
        call->stream = writer->linebuf.stream;
        outgoing_emit(call, take_piece(writer));
    }
    for (struct writer *writer = queue->writers; writer != NULL; writer = writer->next) {
        if (writer->ending >= RELEASE) {
            buffer_trim(&writer->released);
            writer_note_arrival(queue, writer, 0);
        }
        writer->ending = KEEP_WAITING;
    }
}

// The line buffer may be half changed, so nothing in it is taken on trust.
static struct text held_between(const struct linebuf *linebuf, size_t start, size_t end) {
    const struct text held = buffer_text(&linebuf->held);
    return start < end && end <= held.length ? text_slice(held, start, end) : text_of("");
}

void ending_dump(struct queue_call *call) {
    struct queue *queue = call->queue;
    if (!queue->outgoing.is_in_flight) {
        outgoing_send(call, queue->outgoing.fd, buffer_text(&queue->outgoing.bytes), false);
    }
    for (struct writer *writer = queue->writers; writer != NULL; writer = writer->next) {
        const struct linebuf *linebuf = &writer->linebuf;
        outgoing_send(call, writer->fd, held_between(linebuf, linebuf->start, linebuf->finished),
                      false);
        writer->leaving = held_between(linebuf, linebuf->finished, linebuf->held.length);
        writer->pieces_left = writer_piece_count(writer);
    }
    for (struct writer *writer = NULL; (writer = earliest_leaving(queue)) != NULL;) {
        outgoing_send(call, writer->fd, take_piece(writer), false);
    }
    for (struct writer *writer = queue->writers; writer != NULL; writer = writer->next) {
        const struct linebuf *linebuf = &writer->interruption.linebuf;
        outgoing_send(call, writer->fd, held_between(linebuf, linebuf->start, linebuf->held.length),
                      false);
    }
}

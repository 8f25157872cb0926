#include "output/writer.h"

#include "base/memory.h"

struct writer *writer_find(const struct queue *queue, const struct author *author, int fd) {
    struct writer *shared = NULL;
    for (struct writer *writer = queue->writers; writer != NULL; writer = writer->next) {
        if (writer->fd == fd && writer->author == author && author != NULL) {
            return writer;
        }
        if (writer->fd == fd && writer->is_shared) {
            shared = writer;
        }
    }
    return shared;
}

struct writer *writer_open(struct queue *queue, int fd) {
    struct writer *writer = queue->spare_writers;
    if (writer != NULL) {
        queue->spare_writers = writer->next;
    } else {
        writer = memory_allocate_zeroed(1, sizeof *writer);
    }
    if (writer != NULL) {
        writer->fd = fd;
        writer->is_shared = false;
        writer->is_mixed = false;
        writer->awaits_rest = false;
        writer->has_cr = false;
        writer->next = queue->writers;
        queue->writers = writer;
    }
    return writer;
}

// The new author's count rises first, so that it is never too low if a signal handler jumps out.
void writer_give_to(struct writer *writer, struct author *author) {
    struct author *previous = writer->author;
    if (author == previous) {
        return;
    }
    if (author != NULL) {
        author->writers++;
        writer->tid = author->tid;
    }
    writer->author = author;
    if (previous != NULL) {
        previous->writers--;
    }
}

void writer_share(const struct queue *queue, struct writer *writer) {
    writer->is_shared |= writer_find(queue, NULL, writer->fd) == NULL;
}

static void keep_rules(struct writer *writer, struct active_rules *rules) {
    struct active_rules *previous = writer->rules;
    if (rules != previous) {
        writer->rules = rules != NULL ? active_rules_ref(rules) : NULL;
        active_rules_unref(previous);
    }
}

void writer_reset(struct writer *writer) {
    const struct text unfinished = linebuf_unfinished(&writer->linebuf);
    const bool is_in_line = unfinished.length > 0 || writer->linebuf.mode == LINEBUF_PASSING;
    linebuf_reset(&writer->linebuf);
    linebuf_reset(&writer->interruption.linebuf);
    writer->linebuf.mode = is_in_line ? LINEBUF_PASSING : LINEBUF_FILTERING;
    writer->interruption.is_under_way = false;
    writer->ending = KEEP_WAITING;
    buffer_trim(&writer->arrivals);
    buffer_trim(&writer->released);
    keep_rules(writer, NULL);
}

static void close_writer(struct queue *queue, struct writer **link) {
    struct writer *writer = *link;
    *link = writer->next;
    writer_give_to(writer, NULL);
    writer->interruption.is_under_way = false;
    writer->next = queue->spare_writers;
    queue->spare_writers = writer;
}

static void set_flag(_Atomic bool *flag, bool value) {
    if (atomic_load_explicit(flag, memory_order_relaxed) != value) {
        *flag = value;
    }
}

void writers_close_idle(struct queue *queue) {
    bool holds_text = queue->outgoing.bytes.length > 0;
    bool awaits_flush = holds_text;
    bool has_shared_writer = false;
    for (struct writer **link = &queue->writers; *link != NULL;) {
        struct writer *writer = *link;
        if (linebuf_is_idle(&writer->linebuf) && !writer_holds_text(writer)) {
            close_writer(queue, link);
            continue;
        }
        holds_text |= writer_holds_text(writer);
        awaits_flush |= writer_holds_text(writer) && !writer->waiting.may_be_prompt;
        has_shared_writer |= writer->is_shared;
        link = &writer->next;
    }
    set_flag(&queue->is_in_use, holds_text || queue->writers != NULL);
    set_flag(&queue->holds_text, holds_text);
    set_flag(&queue->awaits_flush, awaits_flush);
    set_flag(&queue->has_shared_writer, has_shared_writer);
    set_flag(&queue->has_outgoing, queue->outgoing.bytes.length > 0);
}

struct engine *writer_begin_filtering(struct queue_call *call, struct writer *writer,
                                      struct linebuf *linebuf) {
    call->queue->active = writer;
    const bool is_own_line = writer->author == call->author && !writer_has_block(writer);
    call->rules = is_own_line || writer->rules == NULL ? call->own_rules : writer->rules;
    call->fd = writer->fd;
    call->stream = writer->linebuf.stream;
    call->tid = writer->tid;
    linebuf->stream = call->stream;
    linebuf->is_out_of_scope = call->is_out_of_scope;
    call->engine.rules = call->rules->rules;
    call->engine.linebuf = linebuf;
    call->engine.release_early = false;
    call->engine.holds_rest = false;
    return &call->engine;
}

void writer_end_filtering(struct queue_call *call, struct writer *writer) {
    keep_rules(writer, writer_holds_text(writer) ? call->rules : NULL);
    call->rules = call->own_rules;
    call->tid = call->author->tid;
    call->queue->active = NULL;
}

void writer_end_linebuf(struct engine *engine, enum ending ending) {
    switch (ending) {
    case KEEP_WAITING:
        break;
    case CUT_BLOCK:
        engine_cut_block(engine);
        break;
    case RELEASE:
        engine_release(engine);
        break;
    case SHOW:
        engine_release_prompt(engine);
        break;
    case FINISH:
        engine_finish(engine);
        break;
    }
}

bool writer_is_hidden(struct queue_call *call, struct writer *writer) {
    if (linebuf_unfinished_length(&writer->linebuf) == 0) {
        return false;
    }
    const bool is_hidden =
        engine_hides_unfinished(writer_begin_filtering(call, writer, &writer->linebuf));
    writer_end_filtering(call, writer);
    return is_hidden;
}

void writer_note_arrival(struct queue *queue, struct writer *writer, size_t added) {
    const size_t length = linebuf_unfinished_length(&writer->linebuf);
    const size_t start = length > added ? length - added : 0;
    size_t count = writer_piece_count(writer);
    while (count > 0 && writer_arrivals(writer)[count - 1].start >= start) {
        count--;
    }
    writer->arrivals.length = count * sizeof(struct arrival);
    if (start == 0) {
        writer->waiting.line_ms = 0;
        buffer_trim(&writer->arrivals);
    }
    const bool is_same_turn =
        count > 0 && writer_arrivals(writer)[count - 1].count == queue->arrivals;
    if (start < length && !is_same_turn) {
        const struct arrival arrival = {++queue->arrivals, start};
        buffer_append(&writer->arrivals, (struct text){(const char *)&arrival, sizeof arrival});
    }
}

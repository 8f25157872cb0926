#include "output/outgoing.h"

enum {
    MAX_GATHERED_BYTES = 64 * 1024,
    // Enough for a stdio buffer and the start of its first line.
    KEPT_BYTES = 16 * 1024,
};

void outgoing_discard(struct queue *queue) {
    struct outgoing *outgoing = &queue->outgoing;
    outgoing->error = 0;
    buffer_clear(&outgoing->bytes);
    outgoing->is_in_flight = false;
    if (outgoing->bytes.capacity > KEPT_BYTES) {
        buffer_free(&outgoing->bytes);
    }
}

size_t outgoing_send(struct queue_call *call, int fd, struct text text, bool is_input) {
    if (text.length == 0 || call->error != 0) {
        return 0;
    }
    const size_t done = call->callbacks->write(call->engine.context, fd, text, is_input);
    if (done < text.length) {
        call->error = errno;
    }
    return done;
}

__attribute__((noinline)) static bool write_waiting_text(struct queue_call *call) {
    struct outgoing *outgoing = &call->queue->outgoing;
    const struct text text = buffer_text(&outgoing->bytes);
    const size_t done = outgoing_send(call, outgoing->fd, text, false);
    if (done == text.length) {
        outgoing_discard(call->queue);
        return true;
    }
    buffer_remove_front(&outgoing->bytes, done);
    outgoing->is_in_flight = false;
    outgoing->error = is_temporary_error(call->error) ? 0 : call->error;
    return false;
}

bool outgoing_write(struct queue_call *call) {
    return call->queue->outgoing.bytes.length == 0 || write_waiting_text(call);
}

static bool append(struct queue_call *call, struct text text) {
    struct outgoing *outgoing = &call->queue->outgoing;
    if (outgoing->bytes.length == 0) {
        outgoing->fd = call->fd;
        outgoing->stream = call->stream;
    }
    return buffer_append(&outgoing->bytes, text);
}

static bool can_gather(const struct queue_call *call, struct text text) {
    const struct outgoing *outgoing = &call->queue->outgoing;
    return call->error == 0 && outgoing->bytes.length + text.length <= MAX_GATHERED_BYTES &&
           (outgoing->bytes.length == 0 || outgoing->fd == call->fd);
}

// A call's first text is written where it lies, so that the application sees a short write as it
// would without the shim. Later text is gathered, or noise between lines would cost a write each.
static size_t put(struct queue_call *call, struct text text, bool is_input) {
    if (call->capture != NULL) {
        buffer_append(call->capture, text);
        return text.length;
    }
    if (is_input && call->texts_passed > 0 && !call->gathers) {
        call->gathers = call->callbacks->may_gather(call->engine.context);
    }
    call->texts_passed++;
    if ((call->gathers || !is_input) && can_gather(call, text) && append(call, text)) {
        return text.length;
    }
    return outgoing_write(call) ? outgoing_send(call, call->fd, text, is_input) : 0;
}

size_t outgoing_pass(struct queue_call *call, struct text input) {
    return put(call, input, true);
}

bool outgoing_emit(struct queue_call *call, struct text text) {
    const size_t done = put(call, text, false);
    if (done < text.length) {
        append(call, text_from(text, done));
    }
    return done == text.length;
}

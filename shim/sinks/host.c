#include "sinks/host.h"

#include "base/clock.h"
#include "base/futex.h"
#include "base/kernel.h"

#include <errno.h>

enum {
    MAX_MESSAGE_BYTES = 16 * 1024 * 1024,
    // With headers and originals, which outweigh very short messages.
    MAX_STORED_BYTES = 4 * MAX_MESSAGE_BYTES,
    SPILL_TIMEOUT_MS = 1000,
    // A waiting reader looks again this often, since a message wakes only one, which may leave it.
    RECHECK_MS = 1000
};

// The message follows, and then the text as it was printed, if that differs.
struct header {
    uint32_t length;
    uint32_t original_length;
    enum stream stream;
};

static struct {
    struct lock lock; // over the next three
    struct buffer stored;
    size_t start; // of the oldest record
    _Atomic size_t message_bytes;

    _Atomic uint32_t arrivals;
    _Atomic uint32_t readers_waiting;
    _Atomic bool is_open;
    _Atomic bool is_closed;
    _Atomic bool is_stuck[STREAM_COUNT]; // spilling has waited for it in vain
} queue;

void host_queue_open(void) {
    queue.is_open = true;
}

bool host_queue_is_in_use(void) {
    return queue.arrivals != 0;
}

static void write_back(enum stream stream, struct text text) {
    const int fd = stream == STREAM_STDOUT ? STDOUT_FILENO : STDERR_FILENO;
    if (!queue.is_stuck[stream]) {
        queue.is_stuck[stream] =
            kernel_write_with_timeout(fd, text, SPILL_TIMEOUT_MS) < text.length;
    }
}

static int store(const char *tag, const struct message *message) {
    const size_t length = (*tag != '\0' ? strlen(tag) + 1 : 0) + message->bytes.length;
    struct text original = message->original;
    if (*tag == '\0' && text_same(original, message->bytes)) {
        original.length = 0;
    }
    const size_t size = sizeof(struct header) + length + original.length;
    if (queue.message_bytes + length > MAX_MESSAGE_BYTES ||
        queue.stored.length - queue.start + size > MAX_STORED_BYTES) {
        return EAGAIN;
    }
    if (!buffer_reserve(&queue.stored, size)) {
        return ENOMEM;
    }
    const struct header header = {(uint32_t)length, (uint32_t)original.length, message->stream};
    buffer_append(&queue.stored, (struct text){(const char *)&header, sizeof header});
    if (*tag != '\0') {
        buffer_append_string(&queue.stored, tag);
        buffer_append_byte(&queue.stored, ' ');
    }
    buffer_append(&queue.stored, message->bytes);
    buffer_append(&queue.stored, original);
    queue.message_bytes += length;
    queue.arrivals++;
    return 0;
}

int host_send(const struct destination *to, const struct message *message) {
    if (!queue.is_open) {
        return ENOTCONN;
    }
    if (!lock_acquire(&queue.lock, LOCK_TIMEOUT_MS)) {
        return EAGAIN;
    }
    const int error = store(to->path != NULL ? to->path : "", message);
    lock_release(&queue.lock);
    if (queue.is_closed) {
        host_queue_spill();
    } else if (queue.readers_waiting > 0) {
        futex_wake(&queue.arrivals);
    }
    return error;
}

struct record {
    struct text message;
    struct text original;
    enum stream stream;
    size_t end;
};

static struct record oldest(void) {
    struct header header;
    memcpy(&header, queue.stored.bytes + queue.start, sizeof header);
    const struct text message = {queue.stored.bytes + queue.start + sizeof header, header.length};
    const struct text original = {message.bytes + message.length, header.original_length};
    return (struct record){
        .message = message,
        .original = original.length > 0 ? original : message,
        .stream = header.stream,
        .end = queue.start + sizeof header + message.length + original.length,
    };
}

static void remove_oldest(const struct record *record) {
    queue.message_bytes -= record->message.length;
    queue.start = record->end;
    if (queue.start == queue.stored.length) {
        buffer_trim(&queue.stored);
        queue.start = 0;
    } else if (queue.start > queue.stored.length / 2) {
        buffer_remove_front(&queue.stored, queue.start);
        queue.start = 0;
    }
}

static size_t take_at_once(char *out, size_t size) {
    if (!lock_acquire(&queue.lock, LOCK_TIMEOUT_MS)) {
        return 0;
    }
    const struct record record = queue.message_bytes > 0 ? oldest() : (struct record){0};
    const size_t length = record.message.length;
    if (length > 0 && length <= size) {
        memcpy(out, record.message.bytes, length);
        if (length < size) {
            out[length] = '\0';
        }
        remove_oldest(&record);
    }
    lock_release(&queue.lock);
    return length;
}

ssize_t host_queue_take(char *out, size_t size, int timeout_ms) {
    const int64_t deadline = timeout_ms >= 0 ? clock_monotonic_ms() + timeout_ms : INT64_MAX;
    for (;;) {
        const uint32_t arrivals = queue.arrivals;
        const size_t length = take_at_once(out, size);
        const int64_t left = deadline - clock_monotonic_ms();
        if (length > 0 || left <= 0) {
            return (ssize_t)length;
        }
        queue.readers_waiting++;
        futex_wait(&queue.arrivals, arrivals, left < RECHECK_MS ? (int)left : RECHECK_MS);
        queue.readers_waiting--;
    }
}

size_t host_queue_size(void) {
    return queue.message_bytes;
}

void host_queue_spill(void) {
    if (!host_queue_is_in_use() || !lock_acquire(&queue.lock, SPILL_TIMEOUT_MS)) {
        return;
    }
    const int saved_errno = errno;
    while (queue.message_bytes > 0) {
        const struct record record = oldest();
        write_back(record.stream, record.original);
        remove_oldest(&record);
    }
    lock_release(&queue.lock);
    errno = saved_errno;
}

void host_queue_close(void) {
    queue.is_closed = true;
    host_queue_spill();
}

// What is queued is the parent's, and another thread may have been changing it.
void host_queue_after_fork(void) {
    lock_reset(&queue.lock);
    queue.stored = (struct buffer){0};
    queue.start = 0;
    queue.message_bytes = 0;
    queue.readers_waiting = 0;
}

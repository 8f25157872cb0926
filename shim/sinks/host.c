#include "sinks/host.h"

#include "base/clock.h"
#include "base/futex.h"
#include "base/kernel.h"
#include "base/memory.h"

#include <errno.h>
#include <limits.h>
#include <sys/queue.h>

enum {
    MAX_MESSAGE_BYTES = 16 * 1024 * 1024,
    // With headers and originals, which outweigh very short messages.
    MAX_STORED_BYTES = 4 * MAX_MESSAGE_BYTES,
    SPILL_TIMEOUT_MS = 1000,
};

// The message follows, and then the text as it was printed, if that differs.
struct entry_header {
    uint64_t number; // orders the messages of all queues
    uint32_t length;
    uint32_t original_length;
    enum stream stream;
};

struct entry {
    struct entry_header header;
    struct text message;
    struct text original;
};

struct host_queue {
    struct buffer stored;
    size_t start; // of the oldest entry
    _Atomic size_t message_bytes;
    _Atomic bool has_waiter;
    LIST_ENTRY(host_queue) link; // while it is not empty
};

static struct {
    struct lock lock; // over the list, and every queue's content
    LIST_HEAD(, host_queue) not_empty;
    _Atomic uint64_t arrivals;
    _Atomic size_t message_bytes;

    _Atomic uint32_t wakeups;
    _Atomic bool is_open;
    _Atomic bool is_closed;
    _Atomic bool is_stuck[STREAM_COUNT]; // spilling has waited for it in vain
} queues;

static struct host_queue destination_queue;

struct host_queue *host_queue_create(void) {
    return memory_allocate_zeroed(1, sizeof(struct host_queue));
}

void host_queue_free(struct host_queue *queue) {
    if (queue != NULL) {
        buffer_free(&queue->stored);
        memory_free(queue);
    }
}

static int store(struct host_queue *queue, const char *tag, const struct message *message) {
    const size_t length = (*tag != '\0' ? strlen(tag) + 1 : 0) + message->bytes.length;
    struct text original = message->original;
    if (*tag == '\0' && text_same(original, message->bytes)) {
        original.length = 0;
    }
    const size_t size = sizeof(struct entry_header) + length + original.length;
    if (queue->message_bytes + length > MAX_MESSAGE_BYTES ||
        queue->stored.length - queue->start + size > MAX_STORED_BYTES) {
        return EAGAIN;
    }
    if (!buffer_reserve(&queue->stored, size)) {
        return ENOMEM;
    }
    // It is listed first, so that the child of a fork finds a message that is half stored.
    if (queue->message_bytes == 0) {
        LIST_INSERT_HEAD(&queues.not_empty, queue, link);
    }
    const struct entry_header header = {queues.arrivals++, (uint32_t)length,
                                        (uint32_t)original.length, message->stream};
    buffer_append(&queue->stored, (struct text){(const char *)&header, sizeof header});
    if (*tag != '\0') {
        buffer_append_string(&queue->stored, tag);
        buffer_append_byte(&queue->stored, ' ');
    }
    buffer_append(&queue->stored, message->bytes);
    buffer_append(&queue->stored, original);
    queue->message_bytes += length;
    queues.message_bytes += length;
    return 0;
}

int host_queue_add(struct host_queue *queue, const char *tag, const struct message *message) {
    if (!lock_acquire(&queues.lock, LOCK_TIMEOUT_MS)) {
        return EAGAIN;
    }
    const int error = store(queue, tag, message);
    lock_release(&queues.lock);
    if (queues.is_closed) {
        host_queue_spill();
    }
    host_queue_wake(queue);
    return error;
}

static struct entry oldest(const struct host_queue *queue) {
    struct entry entry;
    const char *start = queue->stored.bytes + queue->start;
    memcpy(&entry.header, start, sizeof entry.header);
    entry.message = (struct text){start + sizeof entry.header, entry.header.length};
    entry.original = entry.message;
    if (entry.header.original_length > 0) {
        entry.original.bytes += entry.message.length;
        entry.original.length = entry.header.original_length;
    }
    return entry;
}

static void remove_oldest(struct host_queue *queue, const struct entry *entry) {
    queue->message_bytes -= entry->message.length;
    queues.message_bytes -= entry->message.length;
    queue->start += sizeof entry->header + entry->header.length + entry->header.original_length;
    if (queue->message_bytes == 0) {
        LIST_REMOVE(queue, link);
        buffer_trim(&queue->stored);
        queue->start = 0;
    } else if (queue->start > queue->stored.length / 2) {
        buffer_remove_front(&queue->stored, queue->start);
        queue->start = 0;
    }
}

size_t host_queue_read(struct host_queue *queue, char *out, size_t size, size_t max_count) {
    if (!lock_acquire(&queues.lock, LOCK_TIMEOUT_MS)) {
        return 0;
    }
    size_t length = 0;
    for (size_t count = 0; count < max_count && queue->message_bytes > 0; count++) {
        const struct entry entry = oldest(queue);
        if (entry.message.length > size - length) {
            length = count == 0 ? entry.message.length : length;
            break;
        }
        memcpy(out + length, entry.message.bytes, entry.message.length);
        length += entry.message.length;
        remove_oldest(queue, &entry);
    }
    lock_release(&queues.lock);
    return length;
}

size_t host_queue_poll(struct host_queue *queue) {
    if (queue->message_bytes == 0) {
        queue->has_waiter = true;
    }
    return queue->message_bytes;
}

void host_queue_wake(struct host_queue *queue) {
    if (queue->has_waiter && atomic_exchange(&queue->has_waiter, false)) {
        queues.wakeups++;
        kernel_syscall(SYS_futex, &queues.wakeups, FUTEX_WAKE_PRIVATE, INT_MAX);
    }
}

ssize_t host_wait(ssize_t (*poll)(void *context), void *context, int timeout_ms) {
    const int64_t deadline = timeout_ms >= 0 ? clock_monotonic_ms() + timeout_ms : INT64_MAX;
    for (;;) {
        const uint32_t wakeups = queues.wakeups;
        const ssize_t result = poll(context);
        const int64_t left = deadline - clock_monotonic_ms();
        if (result != 0 || left <= 0) {
            return result;
        }
        futex_wait(&queues.wakeups, wakeups, left < INT_MAX ? (int)left : INT_MAX);
    }
}

size_t host_collected_bytes(void) {
    const size_t all = queues.message_bytes;
    const size_t others = destination_queue.message_bytes;
    return all > others ? all - others : 0;
}

void host_open(void) {
    queues.is_open = true;
}

int host_send(const struct destination *to, const struct message *message) {
    return queues.is_open ? host_queue_add(&destination_queue, to->path ?: "", message) : ENOTCONN;
}

struct next_request {
    char *out;
    size_t size;
};

static ssize_t take_next(void *context) {
    const struct next_request *request = context;
    destination_queue.has_waiter = true;
    const size_t length = host_queue_read(&destination_queue, request->out, request->size, 1);
    if (length > 0 && length < request->size) {
        request->out[length] = '\0';
    }
    return (ssize_t)length;
}

ssize_t host_next(char *out, size_t size, int timeout_ms) {
    return host_wait(take_next, &(struct next_request){out, size}, timeout_ms);
}

size_t host_queued_bytes(void) {
    return destination_queue.message_bytes;
}

bool host_queue_is_in_use(void) {
    return queues.arrivals != 0;
}

static struct host_queue *queue_with_oldest_message(void) {
    struct host_queue *found = LIST_FIRST(&queues.not_empty);
    for (struct host_queue *queue = found; queue != NULL; queue = LIST_NEXT(queue, link)) {
        found = oldest(queue).header.number < oldest(found).header.number ? queue : found;
    }
    return found;
}

static void write_back(enum stream stream, struct text text) {
    const int fd = stream == STREAM_STDOUT ? STDOUT_FILENO : STDERR_FILENO;
    if (!queues.is_stuck[stream]) {
        queues.is_stuck[stream] =
            kernel_write_with_timeout(fd, text, SPILL_TIMEOUT_MS) < text.length;
    }
}

void host_queue_spill(void) {
    if (!host_queue_is_in_use() || !lock_acquire(&queues.lock, SPILL_TIMEOUT_MS)) {
        return;
    }
    const int saved_errno = errno;
    for (struct host_queue *queue; (queue = queue_with_oldest_message()) != NULL;) {
        const struct entry entry = oldest(queue);
        write_back(entry.header.stream, entry.original);
        remove_oldest(queue, &entry);
    }
    lock_release(&queues.lock);
    errno = saved_errno;
}

void host_queue_close(void) {
    queues.is_closed = true;
    host_queue_spill();
}

// What is queued is the parent's. Another thread may have been changing it, so it is not freed.
void host_queue_after_fork(void) {
    lock_reset(&queues.lock);
    for (struct host_queue *queue; (queue = LIST_FIRST(&queues.not_empty)) != NULL;) {
        LIST_FIRST(&queues.not_empty) = LIST_NEXT(queue, link);
        *queue = (struct host_queue){0};
    }
    destination_queue = (struct host_queue){0};
    queues.message_bytes = 0;
}

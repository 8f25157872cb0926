#include "output/descriptor.h"

#include "base/alone.h"
#include "libc/real.h"
#include "match/line.h"
#include "output/barrier.h"
#include "output/enqueue.h"
#include "process/pointers.h"

#include <limits.h>

enum {
    MAX_JOINED_BYTES = 2 * LINE_LIMIT
};

// Returns what write would, and leaves the error in the guard.
static ssize_t enqueue(struct context *context, struct text text) {
    const struct input input = {.text = text, .is_frame = enqueue_is_frame(context, text)};
    const size_t done = enqueue_own(context, input, FLUSH_REQUESTED);
    const struct enqueue_result result = enqueue_end(context, FLUSH_REQUESTED);
    if (result.has_lost_text || done == 0) {
        context->guard->saved_errno = result.error;
        return -1;
    }
    return (ssize_t)done;
}

// False, with the guard left, if the text must pass.
static bool begin(struct context *context, struct guard *guard, int fd, uintptr_t return_address) {
    // Text that is dropped or held never reaches the cancellation point that it was sent to.
    if (!thread_is_alone()) {
        pthread_testcancel();
    }
    if (!guard_enter(guard)) {
        return false;
    }
    if (context_begin(context, guard, fd, return_address)) {
        context->options.is_cancellable = true;
        if (enqueue_begin(context)) {
            return true;
        }
    }
    guard_leave(guard);
    return false;
}

ssize_t descriptor_write(int fd, struct text text, uintptr_t return_address) {
    struct guard guard;
    struct context context;
    if (!memory_can_be_read(text.bytes, text.length)) {
        barrier_bypass(fd);
    } else if (text.length > 0 && begin(&context, &guard, fd, return_address)) {
        const ssize_t written = enqueue(&context, text);
        guard_leave(&guard);
        return written;
    }
    return real()->write(fd, text.bytes, text.length);
}

bool descriptor_write_all(int fd, struct text text, uintptr_t return_address) {
    while (text.length > 0) {
        const ssize_t written = descriptor_write(fd, text, return_address);
        if (written < 0) {
            return false;
        }
        text = text_from(text, (size_t)written);
    }
    return true;
}

static struct text text_of_part(const struct iovec *part) {
    return (struct text){part->iov_base, part->iov_len};
}

// -1 for arguments that the kernel should be left to refuse.
static ssize_t total_length(const struct iovec *parts, int count) {
    if (count < 0 || count > IOV_MAX || !memory_can_be_read(parts, (size_t)count * sizeof *parts)) {
        return -1;
    }
    size_t total = 0;
    for (int i = 0; i < count; i++) {
        if (parts[i].iov_len > SSIZE_MAX - total ||
            !memory_can_be_read(parts[i].iov_base, parts[i].iov_len)) {
            return -1;
        }
        total += parts[i].iov_len;
    }
    return (ssize_t)total;
}

static ssize_t write_part_by_part(int fd, const struct iovec *parts, int count,
                                  uintptr_t return_address) {
    const int saved_errno = errno;
    ssize_t total = 0;
    for (int i = 0; i < count; i++) {
        const ssize_t written = descriptor_write(fd, text_of_part(&parts[i]), return_address);
        if (written < 0 && total == 0) {
            return -1;
        }
        total += written > 0 ? written : 0;
        if (written != (ssize_t)parts[i].iov_len) {
            break;
        }
    }
    errno = saved_errno;
    return total;
}

ssize_t descriptor_writev(int fd, const struct iovec *parts, int count, uintptr_t return_address) {
    const ssize_t total = total_length(parts, count);
    struct guard guard;
    struct context context;
    if (total < 0) {
        barrier_bypass(fd);
    }
    if (total > 0 && (count == 1 || total > MAX_JOINED_BYTES)) {
        return write_part_by_part(fd, parts, count, return_address);
    }
    if (total <= 0 || !begin(&context, &guard, fd, return_address)) {
        return real()->writev(fd, parts, count);
    }
    // The parts are joined, so that what was one system call stays one.
    struct buffer *joined = &context.thread->line;
    buffer_trim(joined);
    const bool has_room = buffer_reserve(joined, (size_t)total);
    for (int i = 0; has_room && i < count; i++) {
        buffer_append(joined, text_of_part(&parts[i]));
    }
    ssize_t written = 0;
    if (has_room) {
        written = enqueue(&context, buffer_text(joined));
    } else {
        context_unlock_queue(&context);
    }
    buffer_trim(joined);
    guard_leave(&guard);
    return has_room ? written : write_part_by_part(fd, parts, count, return_address);
}

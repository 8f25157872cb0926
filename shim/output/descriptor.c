#include "output/descriptor.h"

#include "base/alone.h"
#include "libc/real.h"
#include "match/line.h"
#include "output/barrier.h"
#include "output/enqueue.h"
#include "stack/readable.h"

#include <limits.h>

enum {
    MAX_JOINED_BYTES = 2 * LINE_LIMIT
};

__attribute__((noinline)) bool descriptor_can_read(struct text text) {
    const uintptr_t start = (uintptr_t)text.bytes;
    const uintptr_t frame = (uintptr_t)__builtin_frame_address(0);
    if (text.length > SSIZE_MAX || start + text.length < start) {
        return false;
    }
    const uintptr_t end = start + text.length;
    if (start == end || (start >= frame && end <= stack_memory_end(frame)) ||
        stack_is_in_object(text.bytes, text.length)) {
        return true;
    }
    uintptr_t at = start;
    while (at < end && stack_memory_is_readable(at)) {
        at = (at | (SMALLEST_PAGE - 1)) + 1;
    }
    return at >= end;
}

// Text that is dropped or held never reaches the cancellation point that it was sent to.
static bool begin(struct call *call, int fd) {
    if (!thread_is_alone()) {
        pthread_testcancel();
    }
    if (!call_begin(call)) {
        return false;
    }
    if (!filtering_begin(call, fd)) {
        call_end(call, 0);
        return false;
    }
    call->writing.is_cancellable = true;
    return true;
}

// Ends the call, and returns what write would.
static ssize_t deliver(struct call *call, struct text text) {
    if (!enqueue_begin(call)) {
        call_end(call, 0);
        return real()->write(call->writing.fd, text.bytes, text.length);
    }
    const size_t done = enqueue_add_own(call, text, true, ASKED_FOR);
    const struct enqueue_result result = enqueue_end(call, ASKED_FOR);
    const bool has_failed = result.has_lost_text || done == 0;
    call_end(call, has_failed ? result.error : 0);
    return has_failed ? -1 : (ssize_t)done;
}

ssize_t descriptor_write(int fd, struct text text, const void *return_address) {
    struct call call;
    if (!descriptor_can_read(text)) {
        barrier_bypass(fd);
    } else if (text.length > 0 && begin(&call, fd)) {
        call.return_address = (uintptr_t)return_address;
        return deliver(&call, text);
    }
    return real()->write(fd, text.bytes, text.length);
}

bool descriptor_write_all(int fd, struct text text) {
    while (text.length > 0) {
        const ssize_t written = descriptor_write(fd, text, NULL);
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
    if (count < 0 || count > IOV_MAX ||
        !descriptor_can_read((struct text){(const char *)parts, (size_t)count * sizeof *parts})) {
        return -1;
    }
    size_t total = 0;
    for (int i = 0; i < count; i++) {
        if (parts[i].iov_len > SSIZE_MAX - total || !descriptor_can_read(text_of_part(&parts[i]))) {
            return -1;
        }
        total += parts[i].iov_len;
    }
    return (ssize_t)total;
}

static ssize_t write_part_by_part(int fd, const struct iovec *parts, int count) {
    const int saved_errno = errno;
    ssize_t total = 0;
    for (int i = 0; i < count; i++) {
        const ssize_t written = descriptor_write(fd, text_of_part(&parts[i]), NULL);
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

ssize_t descriptor_writev(int fd, const struct iovec *parts, int count) {
    const ssize_t total = total_length(parts, count);
    struct call call;
    if (total < 0) {
        barrier_bypass(fd);
    }
    if (total <= 0 || !begin(&call, fd)) {
        return real()->writev(fd, parts, count);
    }
    // Joined, so that what was one system call stays one. Taken from the thread meanwhile, as a
    // signal handler may come here too.
    struct buffer joined = call.thread->joined;
    if (count == 1 || total > MAX_JOINED_BYTES || !buffer_reserve(&joined, (size_t)total)) {
        call_end(&call, 0);
        return write_part_by_part(fd, parts, count);
    }
    call.thread->joined = (struct buffer){0};
    for (int i = 0; i < count; i++) {
        buffer_append(&joined, text_of_part(&parts[i]));
    }
    const ssize_t written = deliver(&call, buffer_text(&joined));
    const int error = errno;
    buffer_trim(&joined);
    call.thread->joined = joined;
    errno = error;
    return written;
}

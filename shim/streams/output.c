#include "streams/output.h"

#include "libc/real.h"
#include "sinks/sinks.h"

#include <limits.h>
#include <pthread.h>
#include <sys/single_threaded.h>

enum {
    GATHER_BYTES = 64 * 1024,
    LOCK_CHECK_MS = 50,
    STUCK_AFTER_MS = 1000,
    // How long a reader may take nothing before its text is given up, or its route fails.
    BARRIER_PATIENCE_MS = 5000,
    DYING_PATIENCE_MS = 1000,
    ROUTE_PATIENCE_MS = 500,
};

// A pipe or socket may mix a write of more than PIPE_BUF bytes with any other. While its reader is
// slow, waiting here is no worse than waiting in the kernel. But the holder may also have been
// suspended (a garbage collector does that), and then the write goes ahead without the lock.
static bool lock_outlet(struct outlet *outlet, int fd, enum manner manner) {
    if (outlet->is_regular) {
        return false;
    }
    uint32_t writes = outlet->writes;
    for (int stuck_ms = 0; stuck_ms < STUCK_AFTER_MS; stuck_ms += LOCK_CHECK_MS) {
        if (lock_take_within(&outlet->write_lock, LOCK_CHECK_MS)) {
            atomic_store_explicit(&outlet->writes, outlet->writes + 1, memory_order_relaxed);
            return true;
        }
        if (manner == BY_APPLICATION) {
            pthread_testcancel();
        }
        const bool may_block = manner == BY_APPLICATION || manner == AT_BARRIER;
        if (writes != outlet->writes || (may_block && !kernel_wait_writable(fd, 0))) {
            writes = outlet->writes;
            stuck_ms = 0;
        }
    }
    return false;
}

static size_t write_at_barrier(int fd, struct text text) {
    size_t done = 0;
    while (done < text.length) {
        const ssize_t written = kernel_write(fd, text_from(text, done));
        if (written > 0) {
            done += (size_t)written;
        } else if (written == 0 || !is_temporary_error(errno) ||
                   (errno == EAGAIN && !kernel_wait_writable(fd, BARRIER_PATIENCE_MS))) {
            break;
        }
    }
    return done;
}

// The application's own text gets one try, so that it sees a short write as it would without the
// shim. stdio goes on after one, and so does held text, which then meets the real cause.
static size_t write_for_application(int fd, struct text text, bool persists) {
    size_t done = 0;
    ssize_t written = 0;
    do {
        errno = EAGAIN;
        written = real()->write(fd, text.bytes + done, text.length - done);
        done += written > 0 ? (size_t)written : 0;
    } while (persists && written > 0 && done < text.length);
    return done;
}

static size_t write_now(struct output *output, struct text text, bool persists) {
    struct outlet *outlet = output->channel->outlet;
    const bool locked = lock_outlet(outlet, output->fd, output->manner);
    size_t done = 0;
    if (output->manner == BY_APPLICATION) {
        done = write_for_application(output->fd, text, persists);
    } else if (output->manner == AT_BARRIER) {
        done = write_at_barrier(output->fd, text);
    } else {
        const int patience_ms = output->manner == WHILE_DYING ? DYING_PATIENCE_MS : 0;
        done = kernel_write_patiently(output->fd, text, patience_ms);
    }
    if (done < text.length && output->error == 0) {
        output->error = errno;
    }
    if (locked) {
        lock_give(&outlet->write_lock);
    }
    return done;
}

// A thread that is cancelled as its write returns leaves the buffer full, to be written again. A
// write to a regular file does not block, so there the cancellation can wait.
static int flush_once(FILE *file, const struct outlet *outlet) {
    if (__libc_single_threaded || !outlet->is_regular) {
        return real()->fflush_unlocked(file);
    }
    int state = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
    const int result = real()->fflush_unlocked(file);
    pthread_setcancelstate(state, NULL);
    return result;
}

void output_flush_file(struct output *output) {
    struct known_file *known = output->channel->file;
    FILE *file = known->file;
    struct outlet *outlet = output->channel->outlet;
    if (file->_IO_write_ptr > file->_IO_write_base) {
        const bool locked = lock_outlet(outlet, output->fd, output->manner);
        if (flush_once(file, outlet) != 0 && output->error == 0) {
            output->error = errno;
        }
        if (locked) {
            lock_give(&outlet->write_lock);
        }
    }
    known->mark = file->_IO_write_ptr;
    atomic_store_explicit(&known->flushes, known->flushes + 1, memory_order_release);
}

static size_t whole_lines_within(struct text text, size_t limit) {
    const char *last = memrchr(text.bytes, '\n', limit < text.length ? limit : text.length);
    return last != NULL ? (size_t)(last - text.bytes) + 1 : 0;
}

// How much must go past the empty buffer, for being too large for it. On a pipe that is only a
// line at a time, since shorter lines stay whole between processes only in small writes.
static size_t too_large_for_buffer(const struct output *output, struct text text, size_t capacity) {
    const bool to_regular_file = output->channel->outlet->is_regular;
    if (text.length <= capacity || (!to_regular_file && whole_lines_within(text, capacity) > 0)) {
        return 0;
    }
    const char *end = to_regular_file ? memrchr(text.bytes, '\n', text.length)
                                      : memchr(text.bytes, '\n', text.length);
    return end != NULL ? (size_t)(end - text.bytes) + 1 : text.length;
}

// A full buffer is only ever cut at a line end.
__attribute__((noinline)) static struct text make_room(struct output *output, struct text text) {
    FILE *file = output->channel->file->file;
    while (text.length > file_room(file)) {
        const size_t fitting = whole_lines_within(text, file_room(file));
        file_append(file, text_slice(text, 0, fitting));
        text = text_from(text, fitting);
        output_flush_file(output);
        const size_t direct = too_large_for_buffer(output, text, file_room(file));
        if (output->error != 0 ||
            (direct > 0 && write_now(output, text_slice(text, 0, direct), true) < direct)) {
            file->_flags |= _IO_ERR_SEEN;
            return text_of("");
        }
        text = text_from(text, direct);
    }
    return text;
}

static void put_in_file(struct output *output, struct text text) {
    struct known_file *known = output->channel->file;
    FILE *file = known->file;
    if (text.length > file_room(file)) {
        text = make_room(output, text);
    }
    file_append(file, text);
    known->mark = file->_IO_write_ptr;
}

// The application flushed the start of this text while it was held. With one printing thread that
// flush is replayed to the byte; with more, the rest goes along so that the line stays whole.
static void put_held_in_file(struct output *output, struct text text) {
    struct channel *channel = output->channel;
    size_t now = channel->flushed < text.length ? channel->flushed : text.length;
    channel->flushed -= now;
    if (now > 0) {
        now = threads_only_one_prints() && !output->will_flush ? now : text.length;
        put_in_file(output, text_slice(text, 0, now));
        output_flush_file(output);
    }
    put_in_file(output, text_from(text, now));
}

bool output_backlog(struct output *output) {
    struct channel *channel = output->channel;
    struct buffer *backlog = &channel->backlog;
    if (backlog->length == 0) {
        return true;
    }
    // Emptied first: a handler that jumps out of the write must not cause it to be written twice.
    const struct text text = buffer_text(backlog);
    backlog->length = 0;
    const size_t done = output->error == 0 ? write_now(output, text, true) : 0;
    channel->backlog_failed = done < text.length && !is_temporary_error(output->error);
    if (done == text.length || (channel->backlog_failed && output->manner != IN_BACKGROUND)) {
        output->lost_held_text |= channel->backlog_failed;
        channel->backlog_failed = false;
        buffer_trim(backlog);
    } else {
        backlog->length = text.length;
        buffer_remove_front(backlog, done);
    }
    return done == text.length;
}

// One call with noise between its lines would otherwise become a system call for each line.
// Without blocking, though, the application has to learn exactly how much was taken.
static bool gather(struct output *output, struct text text) {
    struct buffer *backlog = &output->channel->backlog;
    if (output->writes++ == 1) {
        output->gathers = (kernel_fcntl(output->fd, F_GETFL, 0) & O_NONBLOCK) == 0;
    }
    return output->gathers && output->error == 0 && backlog->length + text.length <= GATHER_BYTES &&
           buffer_append(backlog, text);
}

static size_t write_directly(struct output *output, struct text text, bool persists) {
    if (gather(output, text)) {
        return text.length;
    }
    return output_backlog(output) && output->error == 0 ? write_now(output, text, persists) : 0;
}

size_t output_input(struct output *output, struct text text) {
    if (!output->through_file) {
        return write_directly(output, text, output->persists);
    }
    output->channel->flushed = 0;
    put_in_file(output, text);
    return text.length;
}

bool output_held(struct output *output, struct text text) {
    if (output->through_file) {
        put_held_in_file(output, text);
        return true;
    }
    const size_t done = write_directly(output, text, true);
    if (done == text.length) {
        return true;
    }
    struct channel *channel = output->channel;
    if (is_temporary_error(output->error) || output->manner == IN_BACKGROUND) {
        buffer_append(&channel->backlog, text_from(text, done));
        channel->backlog_failed = !is_temporary_error(output->error);
    } else {
        output->lost_held_text = true;
    }
    return false;
}

int output_routed(enum stream stream, struct text bytes) {
    const int fd = stream_descriptor(stream);
    struct outlet *outlet = watch_lookup(fd).outlet;
    if (outlet == NULL || !kernel_refers_to(fd, outlet_file(outlet))) {
        return EBADF;
    }
    // A reader that has stopped costs one wait, not one for every message.
    if (!kernel_wait_writable(fd, outlet->stalled ? 0 : ROUTE_PATIENCE_MS)) {
        outlet->stalled = true;
        return EAGAIN;
    }
    const bool locked = lock_outlet(outlet, fd, IN_BACKGROUND);
    const bool complete = kernel_write_patiently(fd, bytes, ROUTE_PATIENCE_MS) == bytes.length;
    const int error = complete ? 0 : errno;
    if (locked) {
        lock_give(&outlet->write_lock);
    }
    outlet->stalled = error == EAGAIN;
    return error;
}

void output_warning(struct text line) {
    output_routed(STREAM_STDERR, line);
}

int output_find_target(const struct channel *channel) {
    const int choices[] = {channel->fd, STDOUT_FILENO, STDERR_FILENO};
    for (size_t i = 0; i < sizeof choices / sizeof *choices; i++) {
        if (kernel_refers_to(choices[i], channel->target)) {
            return choices[i];
        }
    }
    return -1;
}

void output_spill(const struct channel *channel) {
    const bool has_text = channel_holds_text(channel) || channel->has_parked;
    const int fd = has_text && channel_is_flushed(channel) ? output_find_target(channel) : -1;
    if (fd < 0) {
        return;
    }
    kernel_write_patiently(fd, buffer_text(&channel->backlog), DYING_PATIENCE_MS);
    if (channel->lane.start < channel->lane.held.length) {
        kernel_write_patiently(fd, lane_held(&channel->lane), DYING_PATIENCE_MS);
    }
    if (channel_parked_is_flushed(channel)) {
        kernel_write_patiently(fd, buffer_text(&channel->parked), DYING_PATIENCE_MS);
    }
}

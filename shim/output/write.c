#include "output/write.h"

#include "base/clock.h"
#include "libc/real.h"
#include "output/guard.h"
#include "process/process.h"

#include <limits.h>
#include <sys/resource.h>
#include <sys/vfs.h>

enum {
    LOCK_CHECK_MS = 20,
    SHORT_LOCK_CHECK_MS = 1,
    STUCK_AFTER_MS = 1000,
    FAILURE_CHECK_MS = 250,
    // How long a reader may take nothing before the shim stops waiting for it.
    NO_TIMEOUT = -1,
    NON_BLOCKING_TIMEOUT_MS = 5000,
    BRIEF_TIMEOUT_MS = 1000,
    MESSAGE_TIMEOUT_MS = 500,
};

// libc's own name for write, which no preloaded library replaces.
ssize_t __write(int fd, const void *bytes, size_t length);

struct output_file output_files[MAX_WATCHED_FILES];

bool output_files_hold_text(void) {
    bool holds_text = false;
    for (size_t i = 0; i < MAX_WATCHED_FILES; i++) {
        holds_text |= output_files[i].queue.holds_text;
    }
    return holds_text;
}

bool output_file_is_blocked(const struct output_file *output) {
    const int fd = output->writing_fd - 1;
    return fd >= 0 && !kernel_wait_writable(fd, 0);
}

// The wait has a limit because the holder may have been suspended, as by a garbage collector.
__attribute__((noinline)) static bool wait_for(struct lock *lock, const struct output_file *output,
                                               struct write_options options) {
    const enum wait_mode mode = options.wait_mode;
    const bool can_do_without = mode == WAIT_FOR_OWN_TEXT || mode == WAIT_NEVER;
    uint32_t uses = output->uses;
    const int step_ms = can_do_without ? SHORT_LOCK_CHECK_MS : LOCK_CHECK_MS;
    for (int stuck_ms = 0; stuck_ms < STUCK_AFTER_MS; stuck_ms += step_ms) {
        if (lock_is_held(lock) || (can_do_without && output_file_is_blocked(output))) {
            return false;
        }
        if (lock_acquire(lock, step_ms)) {
            return true;
        }
        if (options.is_cancellable) {
            pthread_testcancel();
        }
        if ((uses != output->uses && mode != WAIT_BRIEFLY) ||
            (mode == WAIT_AS_APPLICATION && output_file_is_blocked(output))) {
            uses = output->uses;
            stuck_ms = 0;
        }
    }
    return false;
}

bool output_file_lock(struct output_file *output, struct write_options options) {
    return lock_try_acquire(&output->queue.lock) || wait_for(&output->queue.lock, output, options);
}

int output_file_descriptor(const struct output_file *output, int fd) {
    const int choices[] = {fd, STDOUT_FILENO, STDERR_FILENO};
    for (size_t i = 0; i < sizeof choices / sizeof *choices; i++) {
        if (kernel_refers_to(choices[i], watched_file_id(watched_file_of(output)))) {
            return choices[i];
        }
    }
    return -1;
}

// Only a write of up to PIPE_BUF bytes is safe from other processes, so a long one is cut at lines.
static struct text next_step(struct watched_file *file, int fd, struct text text) {
    if (text.length <= PIPE_BUF || file->is_regular || !watch_is_shared(file, fd)) {
        return text;
    }
    const size_t lines = text_whole_lines(text_slice(text, 0, PIPE_BUF));
    const char *end = lines > 0 ? NULL : memchr(text.bytes, '\n', text.length);
    const size_t long_line = end != NULL ? (size_t)(end - text.bytes) + 1 : text.length;
    return text_slice(text, 0, lines > 0 ? lines : long_line);
}

static ssize_t write_once(const struct watched_file *file, struct write_options options, int fd,
                          struct text text) {
    if (options.wait_mode != WAIT_AS_APPLICATION) {
        return kernel_write_quietly(fd, text);
    }
    // A thread that is cancelled as its write returns leaves a FILE's buffer full, to be written
    // again. A write to a regular file does not block, so there the cancellation can wait.
    if (!options.is_cancellable || (options.is_by_stdio && file->is_regular)) {
        return kernel_write(fd, text);
    }
    // Another preloaded library sees the application's write, and never stdio's.
    return (options.is_by_stdio ? __write : real()->write)(fd, text.bytes, text.length);
}

static size_t write_without_timeout(struct watched_file *file, struct write_options options, int fd,
                                    struct text text) {
    size_t done = 0;
    while (done < text.length) {
        const struct text step = next_step(file, fd, text_from(text, done));
        errno = EAGAIN;
        const ssize_t written = write_once(file, options, fd, step);
        if (written < 0 && errno == EINTR && options.wait_mode != WAIT_AS_APPLICATION) {
            continue;
        }
        done += written > 0 ? (size_t)written : 0;
        if (written <= 0 || ((size_t)written < step.length && options.may_fall_short)) {
            break;
        }
    }
    return done;
}

static int timeout_for(const struct output_file *output, enum wait_mode mode, int fd) {
    if (mode == WAIT_AS_APPLICATION) {
        return NO_TIMEOUT;
    }
    if (mode == WAIT_NEVER) {
        return 0;
    }
    // A signal has interrupted the application's own wait, or would have.
    if (mode == WAIT_BRIEFLY || output->was_cut_short || stack_is_in_signal_handler()) {
        return BRIEF_TIMEOUT_MS;
    }
    if ((kernel_fcntl(fd, F_GETFL, 0) & O_NONBLOCK) == 0) {
        return NO_TIMEOUT;
    }
    return mode == WAIT_BEFORE_LOSS ? NON_BLOCKING_TIMEOUT_MS : BRIEF_TIMEOUT_MS;
}

// Signals must be able to interrupt a write that could block. Returns true if this one is sure to
// block before it takes anything: a cancellation, or a handler that jumps out, then leaves the text
// unwritten.
static bool unblock_handlers_for_write(struct watched_file *file, int fd, struct text text) {
    const bool is_atomic = !file->is_terminal && text.length <= PIPE_BUF;
    const bool will_block = is_atomic && !kernel_wait_writable(fd, 0);
    if (will_block || !is_atomic || watch_is_shared(file, fd)) {
        guard_unblock_handlers();
    }
    return will_block;
}

// Returns whether it has taken the write lock.
static bool begin_write(struct output_file *output, struct write_options options, int fd) {
    if (watched_file_of(output)->is_regular || thread_is_alone() ||
        !(lock_try_acquire(&output->write_lock) ||
          wait_for(&output->write_lock, output, options))) {
        return false;
    }
    atomic_store_explicit(&output->writing_fd, fd + 1, memory_order_relaxed);
    return true;
}

static void end_write(struct output_file *output, bool is_locked, struct text written) {
    if (written.length > 0) {
        atomic_store_explicit(&output->is_in_line, !text_ends_with(written, '\n'),
                              memory_order_relaxed);
    }
    if (is_locked) {
        const int error = errno;
        atomic_store_explicit(&output->writing_fd, 0, memory_order_relaxed);
        lock_release(&output->write_lock);
        errno = error;
    }
}

// A cancellation could strike before or after the kernel takes held text, and nothing tells which.
// So it waits for the next call, unless the write could block.
static size_t write_and_defer_cancellation(struct watched_file *file, struct write_options options,
                                           int fd, struct text text, bool may_defer) {
    const bool defers =
        may_defer && (file->is_regular || (text.length <= PIPE_BUF &&
                                           (!file->is_terminal || kernel_wait_writable(fd, 0))));
    int state = 0;
    if (defers) {
        pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
    }
    const size_t done = write_without_timeout(file, options, fd, text);
    if (defers) {
        pthread_setcancelstate(state, NULL);
    }
    return done;
}

size_t output_file_write(struct output_file *output, struct write_options options, int fd,
                         struct text text) {
    struct watched_file *file = watched_file_of(output);
    const int timeout_ms = timeout_for(output, options.wait_mode, fd);
    const bool may_cancel_held_text =
        options.is_cancellable && output->queue.holds_text && process_is_threaded();
    const bool may_be_cut_off = guard_blocks_handlers() || may_cancel_held_text;
    const bool will_block =
        !file->is_regular && may_be_cut_off && unblock_handlers_for_write(file, fd, text);
    const bool is_locked = begin_write(output, options, fd);
    if (!will_block) {
        outgoing_note_in_flight(&output->queue);
    }
    size_t done = 0;
    if (timeout_ms == NO_TIMEOUT) {
        output->was_cut_short = true; // this stays set if the write never returns
        done = write_and_defer_cancellation(file, options, fd, text,
                                            may_cancel_held_text && !will_block);
        output->was_cut_short = done < text.length && errno == EINTR;
    } else {
        done = kernel_write_with_timeout(fd, text, timeout_ms);
    }
    end_write(output, is_locked, text_slice(text, 0, done));
    return done;
}

int output_file_write_message(enum stream stream, struct text bytes) {
    const int fd = stream_descriptor(stream);
    const struct watched_file *file = fd_lookup(fd).file;
    if (file == NULL || !kernel_refers_to(fd, watched_file_id(file))) {
        return EBADF;
    }
    // A reader that has stopped costs one wait, not one for every message.
    struct output_file *output = output_file_of(file);
    if (!kernel_wait_writable(fd, output->is_stalled ? 0 : MESSAGE_TIMEOUT_MS)) {
        output->is_stalled = true;
        return EAGAIN;
    }
    const bool is_locked =
        begin_write(output, (struct write_options){.wait_mode = WAIT_BRIEFLY}, fd);
    const size_t done = kernel_write_with_timeout(fd, bytes, MESSAGE_TIMEOUT_MS);
    const int error = done == bytes.length ? 0 : errno;
    end_write(output, is_locked, text_slice(bytes, 0, done));
    output->is_stalled = error == EAGAIN;
    return error;
}

void output_file_end_line(enum stream stream) {
    const struct watched_file *file = fd_lookup(stream_descriptor(stream)).file;
    if (file != NULL && output_file_of(file)->is_in_line) {
        output_file_write_message(stream, text_of("\n"));
    }
}

static bool is_out_of_room(int fd) {
    struct statfs disk;
    struct rlimit limit;
    struct stat status;
    if (fstatfs(fd, &disk) == 0 && disk.f_blocks > 0 && disk.f_bavail == 0) {
        return true;
    }
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY &&
           fstat(fd, &status) == 0 && (rlim_t)status.st_size >= limit.rlim_cur;
}

bool output_file_would_fail(struct output_file *output, int fd) {
    const int64_t now_ms = clock_coarse_ms();
    if (now_ms >= output->next_check_ms || output->would_fail) {
        output->next_check_ms = now_ms + FAILURE_CHECK_MS;
        output->would_fail =
            watched_file_of(output)->is_regular ? is_out_of_room(fd) : kernel_is_hung_up(fd);
    }
    return output->would_fail;
}

// What a queue holds is the parent's to write, and another thread may have been changing it.
void output_files_after_fork(void) {
    memset(output_files, 0, sizeof output_files);
}

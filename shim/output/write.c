#include "output/write.h"

#include "base/clock.h"
#include "libc/real.h"
#include "output/thread.h"
#include "process/process.h"

#include <limits.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/vfs.h>

enum {
    LOCK_CHECK_MS = 50,
    STUCK_AFTER_MS = 1000,
    // How long a reader may take nothing before its text is given up, or its route fails.
    BARRIER_TIMEOUT_MS = 5000,
    ENDING_TIMEOUT_MS = 1000,
    ROUTE_TIMEOUT_MS = 500,
    FAILURE_CHECK_MS = 250,
};

// libc's own name for write, which nobody stands in front of.
ssize_t __write(int fd, const void *bytes, size_t length);

struct output_file output_files[MAX_WATCHED_FILES];

bool output_files_hold_text(void) {
    bool holds_text = false;
    for (size_t i = 0; i < MAX_WATCHED_FILES; i++) {
        holds_text |= output_files[i].queue.holds_text;
    }
    return holds_text;
}

// While the reader is slow, waiting here is no worse for the application than waiting in the
// kernel. But the holder may also have been suspended, as a garbage collector does.
__attribute__((noinline)) static bool
wait_for(struct lock *lock, const struct output_file *output_file, const struct writing *writing) {
    if (lock_is_held(lock)) {
        return false;
    }
    const int timeout_ms = writing->write_mode == IN_BACKGROUND ? LOCK_CHECK_MS : STUCK_AFTER_MS;
    uint32_t uses = output_file->uses;
    for (int stuck_ms = 0; stuck_ms < timeout_ms; stuck_ms += LOCK_CHECK_MS) {
        if (lock_acquire(lock, LOCK_CHECK_MS)) {
            return true;
        }
        if (writing->is_cancellable) {
            pthread_testcancel();
        }
        const bool may_block = writing->write_mode == BY_APPLICATION;
        if ((uses != output_file->uses && writing->write_mode != WHILE_ENDING) ||
            (may_block && !kernel_wait_writable(writing->fd, 0))) {
            uses = output_file->uses;
            stuck_ms = 0;
        }
    }
    return false;
}

bool output_file_lock_queue(struct output_file *output_file, const struct writing *writing) {
    return lock_try_acquire(&output_file->queue.lock) ||
           wait_for(&output_file->queue.lock, output_file, writing);
}

static bool lock_writes(struct output_file *output_file, const struct writing *writing) {
    return !output_file_watched(output_file)->is_regular && !thread_is_alone() &&
           (lock_try_acquire(&output_file->write_lock) ||
            wait_for(&output_file->write_lock, output_file, writing));
}

// Only a write of up to PIPE_BUF bytes is safe from other processes.
static struct text next_step(const struct output_file *output_file, int fd, struct text text) {
    if (text.length <= PIPE_BUF || output_file_watched(output_file)->is_regular ||
        !watch_is_shared(output_file_watched(output_file), fd)) {
        return text;
    }
    const size_t lines = text_whole_lines(text_slice(text, 0, PIPE_BUF));
    const char *end = lines > 0 ? NULL : memchr(text.bytes, '\n', text.length);
    const size_t long_line = end != NULL ? (size_t)(end - text.bytes) + 1 : text.length;
    return text_slice(text, 0, lines > 0 ? lines : long_line);
}

// Another preloaded library sees the application's write, and never stdio's.
//
// A thread that is cancelled as its write returns leaves a FILE's buffer full, to be written again.
// A write to a regular file does not block, so there the cancellation can wait.
static ssize_t write_once(const struct output_file *output_file, const struct writing *writing,
                          int fd, struct text text) {
    if (!writing->is_cancellable ||
        (writing->is_by_stdio && output_file_watched(output_file)->is_regular)) {
        return real()->syscall(SYS_write, fd, text.bytes, text.length);
    }
    return (writing->is_by_stdio ? __write : real()->write)(fd, text.bytes, text.length);
}

static size_t write_for_application(const struct output_file *output_file,
                                    const struct writing *writing, int fd, struct text text) {
    const bool persists = writing->persists || writing->is_by_stdio;
    size_t done = 0;
    while (done < text.length) {
        const struct text step = next_step(output_file, fd, text_from(text, done));
        errno = EAGAIN;
        const ssize_t written = write_once(output_file, writing, fd, step);
        done += written > 0 ? (size_t)written : 0;
        if (written <= 0 || ((size_t)written < step.length && !persists)) {
            break;
        }
    }
    return done;
}

// Without the shim, a lone printer would have been waiting for its reader all along.
static int timeout_for(enum write_mode write_mode, int fd) {
    if (write_mode != AT_BARRIER) {
        return write_mode == WHILE_ENDING ? ENDING_TIMEOUT_MS : 0;
    }
    const bool would_have_waited =
        thread_is_lone_printer() && (kernel_fcntl(fd, F_GETFL, 0) & O_NONBLOCK) == 0;
    if (!would_have_waited) {
        return BARRIER_TIMEOUT_MS;
    }
    // A handler would have interrupted that wait.
    const bool is_interrupted = !kernel_wait_writable(fd, 0) && stack_context().in_signal_handler;
    return is_interrupted ? ENDING_TIMEOUT_MS : INT_MAX;
}

// The application may have closed the descriptor by a raw system call, and reused its number.
static int descriptor_for(const struct output_file *output_file, int fd) {
    const int choices[] = {fd, STDOUT_FILENO, STDERR_FILENO};
    for (size_t i = 0; i < sizeof choices / sizeof *choices; i++) {
        if (kernel_refers_to(choices[i], watched_file_id(output_file_watched(output_file)))) {
            return choices[i];
        }
    }
    return -1;
}

size_t output_file_write(struct output_file *output_file, const struct writing *writing, int fd,
                         struct text text) {
    const int target = fd == writing->fd ? fd : descriptor_for(output_file, fd);
    if (target < 0) {
        return text.length; // its file is gone, and no other may get it
    }
    const bool is_locked = lock_writes(output_file, writing);
    const size_t done =
        writing->write_mode == BY_APPLICATION
            ? write_for_application(output_file, writing, target, text)
            : kernel_write_with_timeout(target, text, timeout_for(writing->write_mode, target));
    if (done > 0) {
        atomic_store_explicit(&output_file->is_in_line, text.bytes[done - 1] != '\n',
                              memory_order_relaxed);
    }
    if (is_locked) {
        const int error = errno;
        lock_release(&output_file->write_lock);
        errno = error;
    }
    return done;
}

int output_file_write_routed(enum stream stream, struct text bytes) {
    const int fd = stream_descriptor(stream);
    const struct watched_file *file = fd_lookup(fd).file;
    if (file == NULL || !kernel_refers_to(fd, watched_file_id(file))) {
        return EBADF;
    }
    // A reader that has stopped costs one wait, not one for every message.
    struct output_file *output_file = output_file_of(file);
    if (!kernel_wait_writable(fd, output_file->is_stalled ? 0 : ROUTE_TIMEOUT_MS)) {
        output_file->is_stalled = true;
        return EAGAIN;
    }
    const bool is_locked =
        lock_writes(output_file, &(struct writing){.write_mode = AT_BARRIER, .fd = -1});
    const int error =
        kernel_write_with_timeout(fd, bytes, ROUTE_TIMEOUT_MS) == bytes.length ? 0 : errno;
    if (is_locked) {
        lock_release(&output_file->write_lock);
    }
    output_file->is_stalled = error == EAGAIN;
    output_file->is_in_line = output_file->is_in_line && error != 0;
    return error;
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

bool output_file_would_fail(struct output_file *output_file, int fd) {
    const int64_t now_ms = clock_coarse_ms();
    if (now_ms >= output_file->next_check_ms || output_file->would_fail) {
        output_file->next_check_ms = now_ms + FAILURE_CHECK_MS;
        output_file->would_fail = output_file_watched(output_file)->is_regular
                                      ? is_out_of_room(fd)
                                      : kernel_is_hung_up(fd);
    }
    return output_file->would_fail;
}

// What a queue holds is the parent's to write, and another thread may have been changing it.
void output_files_after_fork(void) {
    memset(output_files, 0, sizeof output_files);
}

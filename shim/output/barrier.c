#include "output/barrier.h"

#include "libc/real.h"
#include "output/context.h"
#include "output/report.h"
#include "output/timer.h"
#include "process/pointers.h"
#include "process/process.h"
#include "sinks/host.h"

#include <sys/socket.h>

enum {
    DUMP_LOCK_TIMEOUT_MS = 200
};

static _Atomic int lost_stdout;

// It takes no lock, so that a thread with nothing to release never waits.
static bool concerns(const struct barrier *barrier, const struct output_file *output) {
    const struct queue *queue = &output->queue;
    if ((barrier->only != NULL && output != barrier->only) ||
        !(barrier->ending == FINISH ? queue->is_in_use : queue->holds_text)) {
        return false;
    }
    return barrier->selection.whose == OF_ALL_THREADS || queue->has_shared_writer ||
           queue->has_outgoing || thread_has_open_line();
}

static bool concerns_any(const struct barrier *barrier) {
    bool found = false;
    for (size_t i = 0; i < MAX_WATCHED_FILES && !found; i++) {
        found = concerns(barrier, &output_files[i]);
    }
    return found;
}

static void end_in_queue(struct context *context, const struct barrier *barrier,
                         struct barrier_result *result) {
    struct queue_call *call = &context->queue_call;
    const bool has_stdout =
        queue_holds_stdout(call->queue) && watched_file_of(context->output)->is_regular;
    call->error = 0;
    guard_block_handlers();
    queue_end(call, barrier->selection, barrier->ending);
    outgoing_write(call);
    result->had_stdout |= has_stdout;
    result->error = call->error ?: result->error;
    if (has_stdout && call->error != 0 && !is_temporary_error(call->error)) {
        result->stdout_error = call->error;
    }
    if (barrier->gives_up) {
        outgoing_discard(call->queue);
    }
}

struct barrier_result barrier_run(struct barrier barrier) {
    struct barrier_result result = {0};
    struct guard guard;
    if (!process.is_active || !concerns_any(&barrier)) {
        return result;
    }
    if (!guard_enter(&guard)) {
        return (struct barrier_result){.is_reentered = true};
    }
    // A child of vfork shares its parent's queues, so it only releases the calling thread's text.
    if (in_vfork_child()) {
        barrier.ending = barrier.ending < RELEASE ? barrier.ending : RELEASE;
        barrier.selection.whose = OF_OWN_THREAD;
        barrier.selection.spares_hidden = true;
        barrier.wait_mode = WAIT_FOR_OWN_TEXT;
        barrier.gives_up = false;
    }
    if (barrier.wait_mode == WAIT_FOR_OWN_TEXT && !thread_may_have_text()) {
        barrier.wait_mode = WAIT_NEVER;
    }
    struct context context;
    struct thread temporary = {0};
    const bool can_filter = context_begin_for_held(&context, &guard, barrier.wait_mode, &temporary);
    for (size_t i = 0; can_filter && i < MAX_WATCHED_FILES; i++) {
        if (concerns(&barrier, &output_files[i]) &&
            context_lock_queue(&context, &output_files[i])) {
            end_in_queue(&context, &barrier, &result);
            context_unlock_queue(&context);
        }
    }
    thread_free_temporary(&temporary);
    guard_leave(&guard);
    return result;
}

static size_t write_dumped(void *output, int fd, struct text text, bool is_input) {
    (void)is_input;
    const int target = output_file_descriptor(output, fd);
    const struct write_options options = {.wait_mode = WAIT_BRIEFLY};
    return target >= 0 ? output_file_write(output, options, target, text) : text.length;
}

// Any other thread that keeps the lock is still changing the queue, or cannot write either.
static void dump(struct output_file *output) {
    static const struct queue_callbacks CALLBACKS = {.write = write_dumped};
    struct queue *queue = &output->queue;
    struct queue_call call = {.queue = queue, .callbacks = &CALLBACKS, .engine.context = output};
    if (lock_is_held(&queue->lock)) {
        queue_dump(&call, false);
    } else if (lock_acquire(&queue->lock, DUMP_LOCK_TIMEOUT_MS)) {
        queue_dump(&call, true);
        lock_release(&queue->lock);
    }
}

void barrier_dump(void) {
    const int saved_errno = errno;
    for (size_t i = 0; i < MAX_WATCHED_FILES; i++) {
        if (output_files[i].queue.holds_text && !in_vfork_child()) {
            dump(&output_files[i]);
        }
    }
    errno = saved_errno;
}

// For a barrier after which the application goes on with its lines. A hidden line may as well stay.
static void release(enum whose whose, const struct output_file *only) {
    struct barrier barrier = {on_any_descriptor(whose), RELEASE, WAIT_FOR_OWN_TEXT, .only = only};
    barrier.selection.spares_hidden = true;
    barrier_run(barrier);
}

void barrier_spawn(void) {
    process_note_relatives();
    release(OF_OWN_THREAD, NULL);
}

// The timer stays while other threads hold text: the process has several threads then in any case.
void barrier_alone(void) {
    release(OF_OWN_THREAD, NULL);
    if (thread_is_lone_printer()) {
        timer_stop();
    } else {
        timer_stop_if_idle();
    }
}

static void release_before_end(enum wait_mode wait_mode) {
    const struct barrier barrier = {on_any_descriptor(OF_ALL_THREADS), RELEASE,
                                    .wait_mode = wait_mode};
    if (barrier_run(barrier).is_reentered) {
        barrier_dump();
    }
    if (process.is_active && !in_vfork_child()) {
        const int saved_errno = errno;
        report_notices();
        host_queue_spill();
        errno = saved_errno;
    }
}

void barrier_exec(void) {
    if (process.is_active && in_vfork_child()) {
        process_note_relatives();
    }
    release_before_end(WAIT_BEFORE_LOSS);
}

void barrier_abort(void) {
    release_before_end(WAIT_BRIEFLY);
}

static bool is_terminal(int fd) {
    const int saved_errno = errno;
    const bool result = isatty(fd) != 0;
    errno = saved_errno;
    return result;
}

// /dev/tty is another file than the terminal that it stands for, so any terminal counts as the
// same.
void barrier_bypass(int fd) {
    for (size_t i = 0; i < MAX_WATCHED_FILES; i++) {
        const struct watched_file *file = &watched_files[i];
        if (output_files[i].queue.holds_text &&
            (fd_file(fd) == file ||
             (file->is_terminal && thread_has_open_line() && is_terminal(fd)))) {
            release(OF_OWN_THREAD, &output_files[i]);
        }
    }
}

static void release_if_regular(enum whose whose, int fd) {
    const struct watched_file *file = output_files_hold_text() ? fd_file(fd) : NULL;
    if (file != NULL && file->is_regular) {
        release(whose, output_file_of(file));
    }
}

void barrier_position(int fd) {
    release_if_regular(OF_ALL_THREADS, fd);
}

void barrier_path(const char *path) {
    const int saved_errno = errno;
    struct stat status;
    const bool exists = output_files_hold_text() && stat(path, &status) == 0;
    errno = saved_errno;
    for (size_t i = 0; exists && i < MAX_WATCHED_FILES; i++) {
        if (file_id_equals(watched_file_id(&watched_files[i]), file_id_of(&status))) {
            release(OF_ALL_THREADS, &output_files[i]);
        }
    }
}

// Merely asking for the position is no reason to tear another thread's line.
void barrier_seek(int fd, off_t offset, int whence) {
    release_if_regular(offset == 0 && whence == SEEK_CUR ? OF_OWN_THREAD : OF_ALL_THREADS, fd);
}

static bool may_have_prompt(void) {
    return output_files_hold_text() && thread_has_open_line();
}

// This must not wait for the reader, who may be waiting for this very thread. A hidden line is
// shown only to a user who is about to be asked.
static struct barrier barrier_for_prompt(bool asks_user) {
    struct barrier barrier = {on_any_descriptor(OF_OWN_THREAD), asks_user ? SHOW : RELEASE,
                              .wait_mode = WAIT_NEVER};
    barrier.selection.spares_hidden = !asks_user;
    barrier.selection.max_prompt_bytes = SIZE_MAX;
    return barrier;
}

// False unless the descriptor leads to a watched file, so that the program reads its own output.
static bool release_for_reading_back(int fd) {
    const struct watched_file *file = fd != STDIN_FILENO ? fd_file(fd) : NULL;
    // A thread that is writing to the file may be waiting for this very read.
    if (file != NULL && output_file_of(file)->writing_fd == 0) {
        barrier_run((struct barrier){on_any_descriptor(OF_OWN_THREAD), RELEASE, WAIT_NEVER,
                                     .only = output_file_of(file)});
    }
    return file != NULL;
}

static bool is_pipe_or_socket(int fd) {
    struct stat status;
    return fstat(fd, &status) == 0 && (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode));
}

static bool has_input(int fd) {
    return real()->poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, 0) > 0;
}

// While more input is ready, a long write is more likely a part of a copy than a question. So is
// one of the very size that is now asked for.
__attribute__((noinline)) static void release_before_reading(int fd, size_t size) {
    const int saved_errno = errno;
    if (isatty(fd)) {
        barrier_run(barrier_for_prompt(true));
    } else if (!release_for_reading_back(fd) && (fd == STDIN_FILENO || is_pipe_or_socket(fd))) {
        struct barrier barrier = barrier_for_prompt(fd == STDIN_FILENO);
        if (has_input(fd)) {
            barrier.selection.max_prompt_bytes = MIN_BUFFER_BYTES;
            barrier.selection.copied_bytes = size;
        }
        barrier_run(barrier);
    }
    errno = saved_errno;
}

void barrier_read_bytes(int fd, size_t size) {
    barrier_position(fd);
    if (may_have_prompt()) {
        release_before_reading(fd, size);
    }
}

void barrier_read(int fd) {
    barrier_read_bytes(fd, 0);
}

void barrier_copy(int from, int to) {
    barrier_read(from);
    barrier_bypass(to);
}

// A wait only for room to write is no wait for an answer. An event loop that watches stdin among
// other descriptors is not asking the user.
void barrier_poll(const struct pollfd *fds, nfds_t count) {
    if (!may_have_prompt() || !memory_can_be_read(fds, count * sizeof *fds)) {
        return;
    }
    bool waits_for_input = false;
    for (nfds_t i = 0; i < count; i++) {
        if ((fds[i].events & (POLLIN | POLLRDNORM)) != 0) {
            waits_for_input = true;
            release_for_reading_back(fds[i].fd);
        }
    }
    if (waits_for_input) {
        barrier_run(barrier_for_prompt(count == 1 && fds->fd == STDIN_FILENO));
    }
}

void barrier_select(int count, const fd_set *readable) {
    if (may_have_prompt() && count > 0 && readable != NULL) {
        barrier_run(barrier_for_prompt(count == 1));
    }
}

void barrier_wait(void) {
    if (may_have_prompt()) {
        barrier_run(barrier_for_prompt(false));
    }
}

static struct barrier_result finish(struct selection selection, const struct watched_file *only) {
    return barrier_run((struct barrier){selection, FINISH, WAIT_BEFORE_LOSS,
                                        only != NULL ? output_file_of(only) : NULL,
                                        .gives_up = true});
}

static struct barrier_result finish_descriptors(unsigned first, unsigned last) {
    const struct watched_file *tied = first == last ? fd_file_tied_to((int)first) : NULL;
    struct barrier_result result = {0};
    if (fd_was_ever_watched(first, last)) {
        const struct selection range = {OF_ALL_THREADS, .first_fd = first, .last_fd = last};
        result = finish(range, NULL);
    }
    if (tied != NULL) {
        finish(on_any_descriptor(OF_ALL_THREADS), tied);
    }
    return result;
}

int barrier_close(unsigned first, unsigned last) {
    return finish_descriptors(first, last).error;
}

void barrier_replace(unsigned first, unsigned last) {
    const int error = finish_descriptors(first, last).stdout_error;
    if (error != 0) {
        lost_stdout = error;
    }
}

void barrier_shutdown(int fd, int how) {
    const struct watched_file *file = output_files_hold_text() ? fd_lookup(fd).file : NULL;
    if (file != NULL && how != SHUT_RD) {
        finish(on_any_descriptor(OF_ALL_THREADS), file);
    }
}

int barrier_lost_stdout(void) {
    return lost_stdout;
}

void barrier_after_fork(void) {
    lost_stdout = 0;
}

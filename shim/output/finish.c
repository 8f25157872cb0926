#include "output/finish.h"

#include "output/barrier.h"
#include "output/buffered.h"
#include "output/flush.h"
#include "output/report.h"
#include "output/segments.h"
#include "output/signals.h"
#include "output/timer.h"
#include "process/process.h"
#include "sinks/host.h"

#include <stdio_ext.h>

enum {
    EXIT_LOCK_TIMEOUT_MS = 200
};

static _Atomic int error_of_last_flush; // of a stdout that is a regular file

static bool flush_locked(struct guard *guard, FILE *file) {
    struct context context;
    // libc writes wide text in several parts. The barrier that follows ends the last line.
    if (file_is_wide(file)) {
        return flush_wide(guard, file, FLUSH_MORE_FOLLOWS);
    }
    if (!file_has_replaced_io(file) || !context_begin_on_file(&context, guard, file, 0)) {
        return true;
    }
    context.segments = segments_find(file);
    return flush_all(&context, FLUSH_LAST);
}

// Returns 0 or an errno value. exit would not have waited for the FILE's lock.
static int flush_last(FILE *file, bool is_at_exit) {
    struct guard guard;
    if (__fpending(file) == 0 || !__fwriting(file) ||
        fd_lookup(file_descriptor(file)).file == NULL || !guard_enter(&guard)) {
        return 0;
    }
    if (!is_at_exit) {
        guard_lock_file(&guard, file);
    }
    const int saved_errno = guard.saved_errno;
    const bool is_locked = !is_at_exit || guard_try_lock_file(&guard, file, EXIT_LOCK_TIMEOUT_MS);
    const int error = is_locked && !flush_locked(&guard, file) ? guard.saved_errno : 0;
    guard.saved_errno = saved_errno;
    guard_leave(&guard);
    return error;
}

int finish_file(FILE *file) {
    const int error = flush_last(file, false);
    segments_close(file);
    return error;
}

static void flush_at_exit(FILE *file) {
    const int error = flush_last(file, true);
    if (error == 0 || is_temporary_error(error)) {
        return;
    }
    const struct watch watch = fd_lookup(file_descriptor(file));
    if (watch.file != NULL && watch.file->is_regular && watch.stream == STREAM_STDOUT) {
        error_of_last_flush = error;
    }
}

// Returns the errno value with which stdout's file has refused text that the application believes
// written.
static int finish_all_text(bool flushes_files, enum wait_mode wait_mode) {
    struct barrier barrier = {on_any_descriptor(OF_ALL_THREADS), KEEP_WAITING,
                              .wait_mode = WAIT_NEVER};
    const bool had_stdout = flushes_files && barrier_run(barrier).had_stdout;
    if (flushes_files && !guard_is_entered()) {
        file_for_each(flush_at_exit);
    }
    barrier.ending = FINISH;
    barrier.wait_mode = wait_mode;
    barrier.gives_up = true;
    const struct barrier_result result = barrier_run(barrier);
    if (result.is_reentered) {
        barrier_dump();
    }
    return result.stdout_error ?: (had_stdout ? error_of_last_flush : 0);
}

void finish_reports_before_closing(int fd) {
    if ((fd != STDOUT_FILENO && fd != STDERR_FILENO) || !process.is_active || in_vfork_child()) {
        return;
    }
    const int saved_errno = errno;
    const bool sends_summary = report_summary_is_due_on(fd);
    if (sends_summary) {
        finish_all_text(true, WAIT_BEFORE_LOSS);
    }
    report_notices();
    if (sends_summary) {
        report_summary();
    }
    errno = saved_errno;
}

// No rules have a claim on what was printed while the descriptor was not watched.
static void let_unwatched_text_pass(FILE *file) {
    struct segments *record = file_is_collecting(file) ? segments_open(file) : NULL;
    if (record != NULL) {
        segments_pass_all(record, 0);
    }
}

struct finishing {
    struct guard guard;
    bool thread_ends;
};

static void finish_line_in(FILE *file, void *argument) {
    struct finishing *finishing = argument;
    struct guard *guard = &finishing->guard;
    struct context context;
    if (!guard_try_lock_file(guard, file, FILE_LOCK_TIMEOUT_MS)) {
        return;
    }
    if (fd_lookup(file_descriptor(file)).file == NULL) {
        let_unwatched_text_pass(file);
    } else if (file_is_wide(file)) {
        flush_wide(guard, file, FLUSH_EARLY);
    } else if (file_pending(file).length > 0 && file_is_collecting(file) &&
               buffered_begin(&context, guard, file, 0)) {
        context.may_cancel = false;
        buffered_finish_line(&context, finishing->thread_ends);
    }
    guard_unlock_file(guard);
}

// Filters the calling thread's unfinished lines in FILEs, and leaves what passes in their buffers.
static void finish_buffered_lines(bool thread_ends) {
    struct finishing finishing = {.thread_ends = thread_ends};
    if (!guard_enter(&finishing.guard)) {
        return;
    }
    segments_for_each(own_thread != NULL ? own_thread->files_with_pieces : 0, finish_line_in,
                      &finishing);
    // Before the rules change, they also get text that is inline, wide, or from an unwatched time.
    FILE *const standard_files[] = {stdout, stderr};
    for (size_t i = 0; i < 2 && !thread_ends; i++) {
        if (file_descriptor(standard_files[i]) >= 0 && __fpending(standard_files[i]) > 0) {
            finish_line_in(standard_files[i], &finishing);
        }
    }
    guard_leave(&finishing.guard);
}

void finish_thread(void *unused) {
    (void)unused;
    struct thread *thread = own_thread;
    if (thread == NULL || !process.is_active) {
        return;
    }
    const bool is_main = gettid() == process.pid;
    const enum whose whose = is_main ? OF_OWN_THREAD : OF_ENDING_THREAD;
    finish_buffered_lines(true);
    barrier_run((struct barrier){on_any_descriptor(whose), FINISH, .wait_mode = WAIT_FOR_OWN_TEXT});
    // The last thread to end runs the exit handlers, and that should not be the timer.
    const bool may_be_last = is_main || thread_is_lone_printer();
    thread_retire(thread);
    if (may_be_last) {
        timer_stop_if_idle();
    }
}

void finish_own_text(void) {
    if (!process.is_active) {
        return;
    }
    finish_buffered_lines(false);
    barrier_run(
        (struct barrier){on_any_descriptor(OF_OWN_THREAD), FINISH, .wait_mode = WAIT_FOR_OWN_TEXT});
    barrier_run((struct barrier){on_any_descriptor(OF_ALL_THREADS), CUT_BLOCK,
                                 .wait_mode = WAIT_FOR_OWN_TEXT});
    report_notices();
}

void finish_before_layer_change(const struct ruleset *leaving) {
    if (!process.is_active) {
        return;
    }
    finish_buffered_lines(false);
    struct barrier barrier = {on_any_descriptor(OF_OWN_THREAD), FINISH,
                              .wait_mode = WAIT_FOR_OWN_TEXT};
    barrier.selection.spares_blocks = true;
    barrier.selection.except_blocks_of = leaving;
    barrier_run(barrier);
    if (leaving != NULL) {
        barrier.selection.whose = OF_ALL_THREADS;
        barrier.ending = CUT_BLOCK;
        barrier_run(barrier);
    }
}

int finish_process(int status, bool flushes_files) {
    if (!process.is_active) {
        return status;
    }
    if (in_vfork_child()) {
        barrier_spawn();
        return status;
    }
    const int saved_errno = errno;
    const bool is_first = process_note_exiting();
    // A watchdog that calls _exit wants to be gone, and would not have waited for others' writes.
    const bool is_in_a_hurry = !flushes_files && status != 0 && !thread_is_lone_printer();
    const int error =
        finish_all_text(flushes_files, is_in_a_hurry ? WAIT_BRIEFLY : WAIT_BEFORE_LOSS)
            ?: (is_first ? barrier_lost_stdout() : 0);
    report_notices();
    report_summary();
    host_queue_close();
    signals_finish_dying();
    report_exit(status);
    // A leak checker would report the memory of a thread that is still there.
    if (flushes_files && !guard_is_entered()) {
        timer_stop_if_idle();
    }
    if (error != 0) {
        report_lost_stdout(error);
    }
    errno = saved_errno;
    return error != 0 && (status & 0xff) == 0 ? 1 : status;
}

#include "output/finish.h"

#include "output/barrier.h"
#include "output/guard.h"
#include "output/report.h"
#include "output/segments.h"
#include "output/signals.h"
#include "output/stdio.h"
#include "output/thread.h"
#include "output/timer.h"
#include "process/process.h"
#include "sinks/host.h"

static _Atomic int error_of_last_flush; // of a stdout that is a regular file

int finish_file(FILE *file) {
    const int error = stdio_flush_last(file, LOCKING);
    segments_close(file);
    return error;
}

static void flush_at_exit(FILE *file) {
    const int error = stdio_flush_last(file, NOT_LOCKING);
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
    if (result.was_turned_away) {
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

void finish_thread(void *unused) {
    (void)unused;
    if (own_thread == NULL || !process.is_active) {
        return;
    }
    // The last thread to end runs the exit handlers, and that should not be the timer.
    const bool is_main = gettid() == process.pid;
    const enum whose whose = is_main ? OF_OWN_THREAD : OF_ENDING_THREAD;
    stdio_finish_lines(AT_THREAD_END);
    barrier_run((struct barrier){on_any_descriptor(whose), FINISH, .wait_mode = WAIT_FOR_OWN_TEXT});
    thread_retire();
    if (is_main) {
        timer_stop_if_idle();
    }
}

void barrier_all(void) {
    if (!process.is_active) {
        return;
    }
    stdio_finish_lines(BEFORE_NEW_RULES);
    barrier_run(
        (struct barrier){on_any_descriptor(OF_OWN_THREAD), FINISH, .wait_mode = WAIT_FOR_OWN_TEXT});
    barrier_run((struct barrier){on_any_descriptor(OF_ALL_THREADS), CUT_BLOCK,
                                 .wait_mode = WAIT_FOR_OWN_TEXT});
    report_notices();
}

void barrier_layer(const struct ruleset *leaving) {
    if (!process.is_active) {
        return;
    }
    stdio_finish_lines(BEFORE_NEW_RULES);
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

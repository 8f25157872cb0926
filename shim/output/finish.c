#include "output/finish.h"

#include "libc/real.h"
#include "output/barrier.h"
#include "output/stdio.h"
#include "output/sweep.h"
#include "output/timer.h"
#include "process/process.h"
#include "rules/current.h"
#include "sinks/host.h"

enum {
    MESSAGE_TIMEOUT_MS = 1000
};

static _Atomic bool has_sent_summary;
static _Atomic int error_of_last_flush; // of a stdout that is a regular file

static bool has_text_to_flush(FILE *file) {
    return __fpending(file) > 0 && __fwriting(file) &&
           fd_lookup(file_descriptor(file)).file != NULL;
}

static int flush_last(FILE *file, bool may_block) {
    struct call call;
    if (!has_text_to_flush(file) || !call_begin(&call)) {
        return 0;
    }
    if (may_block) {
        call_lock_file(&call, file);
    }
    call.file = file;
    const bool is_locked = may_block || call_try_to_lock_file(&call, file);
    const int error = !is_locked || flush_all(&call, LAST) ? 0 : errno;
    call_end(&call, 0);
    return error;
}

int finish_file(FILE *file) {
    const int error = flush_last(file, true);
    struct segments *runs = segments_find(file);
    if (runs != NULL) {
        segments_remove(runs);
    }
    return error;
}

static void flush_at_exit(FILE *file) {
    const int error = flush_last(file, false);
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
static int finish_all_text(bool flushes_files) {
    // An application that calls _exit wants to be gone, unless it would have been waiting in a
    // write.
    const bool may_wait = flushes_files || thread_is_lone_printer();
    struct sweep sweep = {on_any_descriptor(OF_ALL_THREADS), KEEP_WAITING,
                          .write_mode = may_wait ? AT_BARRIER : WHILE_ENDING};
    const bool had_stdout = flushes_files && sweep_queues(sweep).had_stdout;
    if (flushes_files && !call_is_under_way()) {
        file_for_each(flush_at_exit);
    }
    sweep.ending = FINISH;
    sweep.gives_up = true;
    const struct sweep_result result = sweep_queues(sweep);
    if (result.was_turned_away) {
        sweep_unfiltered();
    }
    return result.stdout_error ?: (had_stdout ? error_of_last_flush : 0);
}

static bool has_summary_on(int fd) {
    struct active_rules *used = current_rules_ref();
    const struct destination *to = used != NULL ? used->rules->summary : NULL;
    const bool has_summary =
        to != NULL && to->kind == (fd == STDOUT_FILENO ? TO_STDOUT : TO_STDERR);
    active_rules_unref(used);
    return has_summary;
}

void finish_reports_before_closing(int fd) {
    if ((fd != STDOUT_FILENO && fd != STDERR_FILENO) || !process.is_active || in_vfork_child()) {
        return;
    }
    const int saved_errno = errno;
    const bool sends_summary = has_summary_on(fd) && !atomic_exchange(&has_sent_summary, true);
    if (sends_summary) {
        finish_all_text(true);
    }
    sweep_notices(sends_summary);
    errno = saved_errno;
}

static void finish_own_lines(bool takes_shared) {
    const uint32_t files = own_thread != NULL ? own_thread->files_with_pieces : 0;
    for (size_t i = 0; i < MAX_FILES; i++) {
        const struct segments *runs = segments_at(i);
        FILE *file = runs != NULL && (files & runs->bit) != 0 ? runs->file : NULL;
        if (file != NULL) {
            buffered_finish_line(file, takes_shared);
        }
    }
}

void finish_thread(void *thread) {
    (void)thread;
    if (own_thread == NULL || !process.is_active) {
        return;
    }
    // The last thread to end runs the exit handlers, and that should not be the timer.
    const bool is_main = gettid() == process.pid;
    const enum whose whose = is_main ? OF_OWN_THREAD : OF_ENDING_THREAD;
    finish_own_lines(false);
    sweep_queues((struct sweep){on_any_descriptor(whose), FINISH, .write_mode = AT_BARRIER});
    thread_retire();
    if (is_main) {
        timer_stop_if_idle();
    }
}

// No rules have a claim on what was printed while the descriptor was not watched.
static void let_unwatched_text_pass(FILE *file) {
    struct call call;
    if (!call_begin(&call)) {
        return;
    }
    if (call_try_to_lock_file(&call, file) && file_is_collecting(file)) {
        struct segments *runs = segments_find_or_add(file);
        if (runs != NULL) {
            segments_add_passed(runs, (struct segment){.kind = PIECE_PASSED}, segments_take_unseen(runs));
        }
    }
    call_end(&call, 0);
}

static void finish_standard_file(FILE *file) {
    if (file_descriptor(file) < 0 || file_pending(file).length == 0) {
        return;
    }
    if (fd_lookup(file_descriptor(file)).file != NULL) {
        buffered_finish_line(file, true);
    } else {
        let_unwatched_text_pass(file);
    }
}

void barrier_all(void) {
    if (!process.is_active) {
        return;
    }
    finish_own_lines(true);
    finish_standard_file(stdout);
    finish_standard_file(stderr);
    sweep_queues(
        (struct sweep){on_any_descriptor(OF_OWN_THREAD), FINISH, .write_mode = AT_BARRIER});
    sweep_queues(
        (struct sweep){on_any_descriptor(OF_ALL_THREADS), CUT_BLOCK, .write_mode = AT_BARRIER});
    sweep_notices(false);
}

static void report_lost_stdout(int error) {
    struct buffer line = {0};
    buffer_append_string(&line, "quiet: the end of the output could not be written to stdout: ");
    buffer_append_string(&line, strerrordesc_np(error) ?: "unknown error");
    buffer_append_byte(&line, '\n');
    kernel_write_with_timeout(STDERR_FILENO, buffer_text(&line), MESSAGE_TIMEOUT_MS);
    buffer_free(&line);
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
    const bool is_first = !atomic_exchange(&process.is_exiting, true);
    const int error = finish_all_text(flushes_files) ?: (is_first ? barriers_lost_stdout() : 0);
    sweep_notices(!atomic_exchange(&has_sent_summary, true));
    host_queue_close();
    // A leak checker would report the memory of a thread that is still there.
    if (flushes_files && !call_is_under_way()) {
        timer_stop_if_idle();
    }
    if (error != 0) {
        report_lost_stdout(error);
    }
    errno = saved_errno;
    return error != 0 && (status & 0xff) == 0 ? 1 : status;
}

void finish_after_fork(void) {
    has_sent_summary = false;
}

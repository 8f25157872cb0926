#include "output/libc_print.h"

#include "output/fast_paths.h"
#include "output/startup.h"
#include "output/stdio.h"
#include "process/process.h"
#include "rules/current.h"

// libc converts wide text only when it flushes, by when the thread and the printer are unknown. So
// the FILE is flushed after every call, unless neither could matter.
static bool can_filter_later(void) {
    const struct thread *thread = own_thread;
    if (thread == NULL || thread->rules == NULL || !current_rules_are(thread->rules)) {
        return false;
    }
    // libc flushes in parts that end anywhere, so the queue must be able to hold a line's start.
    const struct ruleset *rules = thread->rules->rules;
    return !rules->needs_caller && !process_is_threaded() && thread->author.writers == 0 &&
           rules->hold_ms > 0 && !process.is_sandboxed && fast_paths_are_on();
}

// A buffer that fills up is cut in mid-line, and then the rest of that line must follow at once.
bool libc_print_can_leave_character(FILE *file) {
    return file_has_room_for_wide_character(file) && can_filter_later();
}

// A flush would wait for another thread's write, which the application's call would not.
static bool is_blocked(const FILE *file) {
    const struct watched_file *watched = fd_lookup(file_descriptor(file)).file;
    return watched != NULL && output_file_is_blocked(output_file_of(watched));
}

void libc_print_begin(struct libc_print *print, FILE *file, enum libc_prints what) {
    print->is_watched = is_watched(file_descriptor(file)) && !guard_is_entered();
    if (!print->is_watched) {
        return;
    }
    stdio_filter_inline_text(file, BY_UNKNOWN_CODE);
    guard_enter(&print->guard);
    // For a message libc takes other locks before the FILE's, so that one must not be taken first.
    if (what == LIBC_PRINTS_WIDE_TEXT) {
        guard_lock_file(&print->guard, file);
    }
    print->output = (struct libc_output){file, FLUSH_MORE_FOLLOWS, what == LIBC_PRINTS_PERROR};
    print->needs_lock = what == LIBC_PRINTS_MESSAGE || what == LIBC_PRINTS_PERROR;
    guard_suspend(&print->guard, &print->output);
}

bool libc_print_end(struct libc_print *print) {
    if (!print->is_watched) {
        return true;
    }
    struct guard *guard = &print->guard;
    FILE *file = print->output.file;
    guard->saved_errno = errno;
    guard_resume(guard);
    if (print->needs_lock) {
        guard_lock_file(guard, file);
    }
    const bool is_wide = file_is_wide(file);
    const bool is_early = is_wide && !file_is_unbuffered(file) && !file_is_line_buffered(file);
    const bool is_written = !is_wide || (is_early && (can_filter_later() || is_blocked(file))) ||
                            flush_wide(guard, file, is_early ? FLUSH_EARLY : FLUSH_MORE_FOLLOWS);
    guard_leave(guard);
    stdio_filter_inline_text(file, BY_CALLER);
    if (!is_early) {
        enqueue_note_flush(file_descriptor(file));
    }
    return is_written;
}

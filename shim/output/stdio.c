#include "output/stdio.h"

#include "engine/fast_match.h"
#include "libc/real.h"
#include "output/buffered.h"
#include "output/fast_paths.h"
#include "output/flush.h"
#include "output/segments.h"
#include "output/signals.h"
#include "process/pointers.h"
#include "process/process.h"
#include "rules/current.h"
#include "rules/sources.h"

// Returns how much was written, or -1 if the text is left to libc.
__attribute__((noinline)) static ssize_t
write_buffered(struct guard *guard, FILE *file, struct text text, uintptr_t return_address) {
    struct context context;
    if (!buffered_begin(&context, guard, file, return_address)) {
        return -1;
    }
    const bool is_written = buffered_add(&context, text);
    signals_install_for_reports();
    return is_written ? (ssize_t)text.length : 0;
}

__attribute__((noinline)) static ssize_t
write_unbuffered(struct guard *guard, FILE *file, struct text text, uintptr_t return_address) {
    struct context context;
    if (!file_writes_through(file) || !memory_can_be_read(text.bytes, text.length) ||
        !context_begin_on_file(&context, guard, file, return_address)) {
        return -1;
    }
    return (ssize_t)flush_unbuffered(&context, text);
}

bool stdio_grow_piece_alone(FILE *file, struct text text) {
    struct segments *record = thread_is_alone() ? segments_find(file) : NULL;
    return record != NULL && text.length - 1 < MAX_SHORT_TEXT_LENGTH &&
           segments_grow_piece(record, file, text);
}

// A fast path: one more piece of the line that the thread has begun.
static bool grow_piece(FILE *file, struct text text) {
    struct segments *record = text_ends_with(text, '\n') ? NULL : segments_find(file);
    const bool needs_lock = !thread_is_alone();
    if (record == NULL || own_thread == NULL || (needs_lock && ftrylockfile(file) != 0)) {
        return false;
    }
    const bool has_grown = segments_open_piece_owner(record) == own_thread->author.tid &&
                           segments_grow_piece(record, file, text);
    if (needs_lock) {
        real()->funlockfile(file);
    }
    return has_grown;
}

__attribute__((noinline)) static bool drops(struct guard *guard, FILE *file,
                                            const struct caller *caller, uintptr_t return_address,
                                            bool ends_held_line, struct fast_match *match) {
    struct context context;
    context_init(&context, guard, own_thread, file_descriptor(file), return_address);
    if (caller != NULL) {
        context_set_caller(&context, caller);
    }
    context.queue_call.capture = &context.thread->passed;
    context.ends_held_line = ends_held_line;
    const bool is_dropped = fast_match_drops(context_engine(&context), match);
    signals_install_for_reports();
    return is_dropped;
}

// Whether the rules are up to date, the record is complete, and the thread has no text in a queue.
static bool is_ordinary(FILE *file, const struct segments *record, const struct thread *thread,
                        struct watch watch) {
    if (record == NULL || thread == NULL || thread->rules == NULL || watch.file == NULL ||
        process.is_exiting || rule_source_control() != sources_control_in_force ||
        !current_rules_are(thread->rules)) {
        return false;
    }
    return file_is_collecting(file) && watch_is_text(watch) && segments_are_complete(record) &&
           thread->author.writers == 0 && !output_file_of(watch.file)->queue.has_shared_writer;
}

static bool add_ordinary_piece(struct segments *record, struct thread *thread, struct text text) {
    const struct ruleset *rules = thread->rules->rules;
    const struct segment piece = {.author = &thread->author,
                                  .tid = thread->author.tid,
                                  .can_grow = !guard_hides_from_sanitizer()};
    thread->files_with_pieces |= segments_bit(record);
    return rules->whole_lines && !rules->needs_caller && !short_text_has_newline(text) &&
           segments_add_piece(record, piece, text);
}

// A fast path: a piece, lines that no rule could match, or one that is simply dropped. Lines are
// looked at in the buffer's free space, where they join their start. False, with nothing done, for
// other text.
static bool add_ordinary_text(struct guard *guard, FILE *file, struct text text,
                              uintptr_t return_address) {
    struct thread *thread = own_thread;
    struct segments *record = segments_find(file);
    const struct watch watch = fd_lookup(file_descriptor(file));
    if (!is_ordinary(file, record, thread, watch) || text.length > file_room(file)) {
        return false;
    }
    if (!text_ends_with(text, '\n')) {
        return add_ordinary_piece(record, thread, text);
    }
    struct text lines = text;
    const struct caller *caller = NULL;
    const size_t pieces = segments_piece_count(record);
    if (file_is_line_buffered(file) ||
        (pieces > 0 && (pieces > 1 || segments_open_piece_owner(record) != thread->author.tid))) {
        return false;
    }
    if (pieces > 0) {
        lines = file_preview(file, segments_passed(record)->length, text);
        caller = segments_piece_of(record, thread->author.tid)->caller;
    }
    struct ruleset *rules = thread->rules->rules;
    struct workspace *workspace = &thread->author.workspace;
    workspace->output_call++;
    if (rules->spares_callers && caller == NULL) {
        caller = context_find_caller(rules, return_address);
    }
    if (!fast_match_ignores(rules, workspace, watch.stream, caller)) {
        struct fast_match match;
        const enum fast_result result =
            fast_match_lines(rules, watch.stream, lines, &workspace->regex, &match);
        if (result == FAST_MATCH_NEEDS_ENGINE) {
            return false;
        }
        if (result == FAST_MATCH_PASSES) {
            fast_match_let_pass(rules, watch.stream);
        } else if (drops(guard, file, caller, return_address, pieces > 0 && could_lose_text(text),
                         &match)) {
            thread->dropped_bytes += lines.length;
            thread->files_with_pieces &= ~segments_bit(record);
            segments_drop_pieces(record);
            return true;
        }
    }
    file_append(file, text);
    thread->files_with_pieces &= ~segments_bit(record);
    segments_pass_all(record, thread->author.tid);
    return true;
}

static bool lock_file(struct guard *guard, FILE *file, enum locking locking) {
    if (locking == LOCKING && !file_is_locked_by_caller(file)) {
        guard_lock_file(guard, file);
        return true;
    }
    // The record needs the lock even so, as a thread that ends may come for its piece.
    return file_is_unbuffered(file) || guard_try_lock_file(guard, file, FILE_LOCK_TIMEOUT_MS);
}

// Dropped text never fills the buffer, and so never reaches the write at which its thread could
// have been cancelled.
static bool is_due_for_cancellation(void) {
    return !thread_is_alone() && own_thread != NULL && own_thread->dropped_bytes > BUFSIZ;
}

static void allow_cancellation(void) {
    if (is_due_for_cancellation()) {
        own_thread->dropped_bytes = 0;
        pthread_testcancel();
    }
}

size_t stdio_write(FILE *file, struct text text, uintptr_t return_address, enum locking locking) {
    if (text.length == 0 || grow_piece(file, text)) {
        return text.length;
    }
    ssize_t done = -1;
    struct guard guard;
    if (guard_enter(&guard)) {
        if (!lock_file(&guard, file, locking)) {
            // Another thread has the lock, which this call must not wait for.
        } else if (file_is_unbuffered(file)) {
            // The text goes straight to the queue, which puts lines together.
            done = write_unbuffered(&guard, file, text, return_address);
        } else if (fast_paths_are_on() && add_ordinary_text(&guard, file, text, return_address)) {
            // The text is in the buffer, or dropped.
            done = (ssize_t)text.length;
        } else {
            // Lines are put together and filtered here, and wait in the buffer for a flush.
            done = write_buffered(&guard, file, text, return_address);
        }
        guard_leave(&guard);
        allow_cancellation();
    }
    if (done >= 0) {
        return (size_t)done;
    }
    // libc takes the text. If it is flushed outside the shim, it is filtered then.
    return (locking == LOCKING ? real()->fwrite : real()->fwrite_unlocked)(text.bytes, 1,
                                                                           text.length, file);
}

static bool has_unseen_text(const FILE *file) {
    const struct segments *record = segments_find(file);
    return !file_is_wide(file) && file_pending(file).length > 0 &&
           (record == NULL || !segments_are_complete(record));
}

void stdio_filter_inline_text(FILE *file, enum inline_text which) {
    struct guard guard;
    struct context context;
    if (has_unseen_text(file) && guard_enter(&guard)) {
        if (lock_file(&guard, file, NOT_LOCKING) && buffered_begin(&context, &guard, file, 0)) {
            context.may_cancel &= which == AT_OVERFLOW;
            buffered_add_unseen(&context, which != BY_UNKNOWN_CODE);
            signals_install_for_reports();
        }
        guard_leave(&guard);
    }
    // funlockfile is no cancellation point, so the next inline putc is made to call __overflow.
    if (which == AT_OVERFLOW) {
        file_trap_inline_putc(file, false);
        allow_cancellation();
    } else if (which == BY_CALLER && is_due_for_cancellation()) {
        file_trap_inline_putc(file, true);
    }
}

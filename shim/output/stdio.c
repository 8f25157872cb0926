// stdio_write, near the end of this file, chooses the route of a call. The functions before it are
// the general route for a buffered FILE, and then the two fast paths. A function of the general
// route returns false if a write has failed.
#include "output/stdio.h"

#include "engine/fast_match.h"
#include "libc/real.h"
#include "output/fast_paths.h"
#include "output/flush.h"
#include "output/segments.h"
#include "output/signals.h"
#include "process/pointers.h"
#include "process/process.h"
#include "rules/current.h"
#include "rules/sources.h"

// How long to try for a FILE's lock in a call that would not have taken it without the shim.
enum {
    FILE_LOCK_TIMEOUT_MS = 20,
    EXIT_LOCK_TIMEOUT_MS = 1000,
};

// Finished lines on their way into the buffer.
struct lines {
    struct text text;
    const struct caller *caller; // of their start, if an earlier call noted it
    bool is_from_stack;          // the calling code prints them
};

static void use_caller_of(struct context *context, const struct lines *lines) {
    if (lines->caller == NULL && lines->is_from_stack) {
        context_use_stack(context);
    } else {
        context_set_caller(context, lines->caller);
    }
}

static bool is_known_to_be_text(struct watch watch) {
    return watch.stream != STREAM_STDOUT || (watch.file->is_sniffed && !watch.file->is_binary);
}

// A full buffer is only ever cut at a line end.
static bool put_passed(struct context *context, struct text text) {
    struct author *author = context->queue_call.author;
    if (text.length == 0 || segments_add_passed(context->segments, author, text)) {
        return true;
    }
    return flush_passed(context, FLUSH_BUFFER_FULL) &&
           (segments_add_passed(context->segments, author, text) ||
            flush_with(context, (struct piece){text, .has_passed = true}, FLUSH_BUFFER_FULL));
}

// The line's start may have been flushed, and be waiting in the queue.
static enum rest filter_as_rest(struct context *context, struct text line) {
    struct queue_call *call = &context->queue_call;
    const struct segment *passed = segments_passed(context->segments);
    const bool follows_lines = passed->length > 0;
    if ((call->author->writers == 0 && !context->output->queue.has_shared_writer) ||
        (follows_lines && (passed->tid == call->tid || thread_has_printed_alone()))) {
        return REST_IS_NEW_LINE;
    }
    // Putting text in a buffer waits for another thread's blocked write only to keep its own order.
    context->options.wait_mode = WAIT_FOR_OWN_TEXT;
    const bool is_locked = context_lock_queue(context, context->output);
    context->options.wait_mode = WAIT_AS_APPLICATION;
    if (!is_locked) {
        return thread_has_open_line() ? REST_MUST_COME : REST_IS_NEW_LINE;
    }
    const struct piece piece = {.text = line, .author = call->author, .fd = context->fd};
    const enum rest rest = queue_filter_rest(call, &piece, follows_lines);
    outgoing_write(call);
    context_unlock_queue(context);
    return rest;
}

// Leaves what passes in the thread's `passed`. Returns how much is dealt with: a block, a frame or
// a split has to be filtered in the queue.
static size_t filter_new_lines(struct context *context, struct text lines) {
    struct queue_call *call = &context->queue_call;
    struct thread *thread = context->thread;
    buffer_trim(&thread->passed);
    if (lines.length == 0 || !buffer_reserve(&thread->passed, lines.length)) {
        return 0;
    }
    call->capture = &thread->passed;
    const size_t done = engine_filter_lines(context_engine(context), lines);
    call->capture = NULL;
    thread->dropped_bytes += done > thread->passed.length ? done - thread->passed.length : 0;
    return done;
}

static bool put_lines(struct context *context, struct lines lines) {
    struct text text = lines.text;
    if (text.length == 0) {
        return true;
    }
    use_caller_of(context, &lines);
    const struct text first = line_first(text).bytes;
    const enum rest rest = filter_as_rest(context, first);
    if (rest == REST_PASSES) {
        text = text_from(text, first.length);
        if (!put_passed(context, first)) {
            return false;
        }
    }
    if (rest != REST_MUST_COME) {
        text = text_from(text, filter_new_lines(context, text));
        if (!put_passed(context, buffer_text(&context->thread->passed))) {
            return false;
        }
    }
    // libc flushes a terminal's buffer by itself before it reads, so text must not hide from that.
    const bool is_interactive = file_is_line_buffered(context->file);
    return text.length == 0 || flush_with(context, (struct piece){.text = text},
                                          is_interactive ? FLUSH_REQUESTED : FLUSH_EARLY);
}

// Takes the start of the thread's line out of the buffer, into the thread's `line`.
static struct lines take_start(struct context *context, bool is_from_stack, bool takes_shared) {
    struct thread *thread = context->thread;
    const struct segment first =
        segments_take_line(context->segments, &thread->author, takes_shared, &thread->line);
    thread->files_with_pieces &= ~segments_bit(context->segments);
    return (struct lines){buffer_text(&thread->line), first.caller, is_from_stack};
}

// libc would flush for text of this length too, so it goes to the queue as it is, without a copy.
static bool flush_long_text(struct context *context, struct lines start, struct text text,
                            bool is_frame) {
    use_caller_of(context, &start);
    if (start.text.length > 0 &&
        !flush_with(context, (struct piece){.text = start.text}, FLUSH_MORE_FOLLOWS)) {
        return false;
    }
    use_caller_of(context, &(struct lines){.is_from_stack = start.is_from_stack});
    return flush_with(context, (struct piece){text, .is_frame = is_frame}, FLUSH_BUFFER_FULL);
}

static bool add_lines(struct context *context, struct text text, bool is_from_stack) {
    struct buffer *line = &context->thread->line;
    struct lines start = take_start(context, is_from_stack, true);
    const struct text end = line->length > 0 ? line_first(text).bytes : text_of("");
    if (line->length + text.length > file_capacity(context->file) || !buffer_append(line, end)) {
        return flush_long_text(context, start, text, false);
    }
    start.text = buffer_text(line);
    return put_lines(context, start) &&
           put_lines(context, (struct lines){text_from(text, end.length), NULL, is_from_stack});
}

static bool is_from_library(const struct segment *piece) {
    return piece->caller != NULL && piece->caller->count > 0 && !piece->caller->starts_in_program;
}

static bool add_piece(struct context *context, struct text text, bool is_from_stack,
                      bool is_frame) {
    struct segments *record = context->segments;
    const struct ruleset *rules = context_rules(context);
    struct author *author = context->queue_call.author;
    struct segment piece = {
        .author = author, .tid = author->tid, .is_shared = is_frame || !rules->whole_lines};
    const struct segment *start = segments_piece_of(record, piece.tid);
    if (start != NULL) {
        piece.caller = start->caller;
    } else if (rules->needs_caller && is_from_stack &&
               engine_wants_caller(context_engine(context), text)) {
        context_use_stack(context);
        piece.caller = context_caller(context);
    }
    // After a library's piece, end_line_of_other_printer has to see each further one.
    piece.can_grow = is_known_to_be_text(context->watch) && !is_from_library(&piece) &&
                     !guard_hides_from_sanitizer() && fast_paths_are_on();
    context->thread->files_with_pieces |= segments_bit(record);
    if (segments_add_piece(record, piece, text)) {
        return true;
    }
    return flush_passed(context, FLUSH_BUFFER_FULL) &&
           (segments_add_piece(record, piece, text) ||
            flush_long_text(context, take_start(context, is_from_stack, true), text, is_frame));
}

// Whether a rule would drop, route or format the piece, if it were a line.
static bool is_taken(struct context *context, const struct segment *piece) {
    context_set_caller(context, piece->caller);
    return context_rules(context)->writes_json ||
           engine_singles_out(context_engine(context), segments_text(context->segments, piece));
}

// A rule that takes a library's unfinished line must not take the application's next text with it.
static bool end_line_of_other_printer(struct context *context, struct text text) {
    const struct segment *start = segments_piece_of(context->segments, context->queue_call.tid);
    if (start == NULL || !is_from_library(start)) {
        return true;
    }
    const struct caller *printer = stack_innermost_caller(context->return_address);
    if (printer == NULL || printer->objects[0] == start->caller->objects[0]) {
        return true;
    }
    context_use_stack(context);
    return engine_singles_out(context_engine(context), text) || !is_taken(context, start) ||
           put_lines(context, take_start(context, false, false));
}

static bool follows_header(const FILE *file) {
    const struct text pending = file_pending(file);
    return pending.length >= 3 && memcmp(pending.bytes + pending.length - 3, "\n\r\n", 3) == 0;
}

// `is_one_call` is false for bytes that were stored inline, one by one.
static bool add_text(struct context *context, struct text text, bool is_from_stack,
                     bool is_one_call) {
    if (watch_finds_binary(context->watch, text)) {
        segments_pass_all(context->segments, NULL);
        return put_passed(context, text);
    }
    if (is_from_stack && !end_line_of_other_printer(context, text)) {
        return false;
    }
    const size_t lines = text_whole_lines(text);
    const bool is_frame = is_one_call && lines > 0 && lines < text.length &&
                          (follows_header(context->file) || enqueue_is_frame(context, text));
    if (lines > 0 && !add_lines(context, text_slice(text, 0, lines), is_from_stack)) {
        return false;
    }
    if (lines > 0 && is_one_call && file_is_line_buffered(context->file) &&
        !flush_passed(context, FLUSH_REQUESTED)) {
        return false;
    }
    return lines == text.length ||
           add_piece(context, text_from(text, lines), is_from_stack, is_frame);
}

static bool add_unseen(struct context *context, bool is_from_stack) {
    struct segments *record = context->segments;
    struct buffer *unseen = &context->thread->unseen;
    if (segments_are_complete(record)) {
        return true;
    }
    if (segments_are_full(record)) {
        return flush_all(context, FLUSH_EARLY);
    }
    segments_take_unseen(record, unseen);
    // Bytes of unknown origin continue the piece before them, whoever that belongs to.
    if (!is_from_stack) {
        segments_share_last_piece(record, context->queue_call.tid);
    }
    return unseen->length == 0 || add_text(context, buffer_text(unseen), is_from_stack, false);
}

// False if the text is left to libc, and filtered when it is flushed.
static bool begin(struct context *context, struct guard *guard, FILE *file,
                  uintptr_t return_address) {
    if (process.is_exiting || !(file_is_collecting(file) || file_begin_collecting(file)) ||
        !context_begin_on_file(context, guard, file, return_address)) {
        return false;
    }
    context->segments = segments_open(file);
    return context->segments != NULL;
}

// Returns how much was written, or -1 if the text is left to libc.
__attribute__((noinline)) static ssize_t
write_buffered(struct guard *guard, FILE *file, struct text text, uintptr_t return_address) {
    struct context context;
    if (!begin(&context, guard, file, return_address)) {
        return -1;
    }
    const bool is_written = add_unseen(&context, false) && add_text(&context, text, true, true);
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
    struct segments *record = segments_find(file);
    return record != NULL && text.length - 1 < MAX_SHORT_TEXT_LENGTH && thread_is_alone() &&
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

__attribute__((noinline)) static bool drops(struct guard *guard, FILE *file, struct lines lines,
                                            uintptr_t return_address, struct fast_match *match) {
    struct context context;
    context_init(&context, guard, own_thread, file_descriptor(file), return_address);
    use_caller_of(&context, &lines);
    context.queue_call.capture = &context.thread->passed;
    const bool is_dropped = fast_match_drops(context_engine(&context), match);
    signals_install_for_reports();
    return is_dropped;
}

// Whether text can be added to the buffer with nothing else to see to.
static bool is_ordinary(FILE *file, const struct segments *record, const struct thread *thread,
                        struct watch watch) {
    if (record == NULL || thread == NULL || thread->rules == NULL || watch.file == NULL ||
        process.is_exiting || rule_source_control() != sources_control_in_force ||
        !current_rules_are(thread->rules)) {
        return false;
    }
    return file_is_collecting(file) && is_known_to_be_text(watch) &&
           segments_are_complete(record) && thread->author.writers == 0 &&
           !output_file_of(watch.file)->queue.has_shared_writer;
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
    struct lines lines = {.text = text, .is_from_stack = true};
    const size_t pieces = segments_piece_count(record);
    if (file_is_line_buffered(file) ||
        (pieces > 0 && (pieces > 1 || segments_open_piece_owner(record) != thread->author.tid))) {
        return false;
    }
    if (pieces > 0) {
        lines.text = file_preview(file, segments_passed(record)->length, text);
        lines.caller = segments_piece_of(record, thread->author.tid)->caller;
    }
    struct ruleset *rules = thread->rules->rules;
    struct workspace *workspace = &thread->author.workspace;
    workspace->output_call++;
    if (rules->spares_callers && lines.caller == NULL) {
        lines.caller = context_find_caller(rules, return_address);
    }
    if (!fast_match_ignores(rules, workspace, watch.stream, lines.caller)) {
        struct fast_match match;
        const enum fast_result result =
            fast_match_lines(rules, watch.stream, lines.text, &workspace->regex, &match);
        if (result == FAST_MATCH_NEEDS_ENGINE) {
            return false;
        }
        if (result == FAST_MATCH_PASSES) {
            fast_match_let_pass(rules, watch.stream);
        } else if (drops(guard, file, lines, return_address, &match)) {
            thread->dropped_bytes += lines.text.length;
            thread->files_with_pieces &= ~segments_bit(record);
            segments_drop_pieces(record);
            return true;
        }
    }
    file_append(file, text);
    thread->files_with_pieces &= ~segments_bit(record);
    segments_pass_all(record, &thread->author);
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
        if (lock_file(&guard, file, NOT_LOCKING) && begin(&context, &guard, file, 0)) {
            context.may_cancel &= which == AT_OVERFLOW;
            add_unseen(&context, which != BY_UNKNOWN_CODE);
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

// No rules have a claim on what was printed while the descriptor was not watched.
static void let_unwatched_text_pass(FILE *file) {
    struct segments *record = file_is_collecting(file) ? segments_open(file) : NULL;
    if (record != NULL) {
        segments_pass_all(record, NULL);
    }
}

static void end_own_pieces(struct context *context, enum occasion occasion) {
    struct segments *record = context->segments;
    const pid_t tid = context->queue_call.tid;
    const struct segment *start = segments_piece_of(record, tid);
    // Only a line with its newline overtakes other text, so what no rule takes may have to stay.
    const bool follows_text = segments_piece_count(record) > 1 || context->output->queue.holds_text;
    if (occasion == AT_THREAD_END && start != NULL && follows_text && !is_taken(context, start)) {
        segments_disown_pieces(record, tid);
    } else {
        // When a thread ends, the end of a frame is left to the next thread that prints.
        put_lines(context, take_start(context, false, occasion == BEFORE_NEW_RULES));
    }
}

struct finishing {
    struct guard guard;
    enum occasion occasion;
};

static void finish_line(FILE *file, void *argument) {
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
               begin(&context, guard, file, 0)) {
        context.may_cancel = false;
        if (add_unseen(&context, false)) {
            end_own_pieces(&context, finishing->occasion);
        }
    }
    guard_unlock_file(guard);
}

void stdio_finish_lines(enum occasion occasion) {
    struct finishing finishing = {.occasion = occasion};
    if (!guard_enter(&finishing.guard)) {
        return;
    }
    segments_for_each(own_thread != NULL ? own_thread->files_with_pieces : 0, finish_line,
                      &finishing);
    // These may also hold text that no hook has filtered: inline, wide, or printed while unwatched.
    FILE *const standard_files[] = {stdout, stderr};
    for (size_t i = 0; i < 2 && occasion == BEFORE_NEW_RULES; i++) {
        if (file_descriptor(standard_files[i]) >= 0 && __fpending(standard_files[i]) > 0) {
            finish_line(standard_files[i], &finishing);
        }
    }
    guard_leave(&finishing.guard);
}

static bool flush_last(struct guard *guard, FILE *file) {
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

int stdio_flush_last(FILE *file, enum locking locking) {
    struct guard guard;
    if (__fpending(file) == 0 || !__fwriting(file) ||
        fd_lookup(file_descriptor(file)).file == NULL || !guard_enter(&guard)) {
        return 0;
    }
    const int saved_errno = guard.saved_errno;
    const bool is_locked = locking == LOCKING
                               ? lock_file(&guard, file, LOCKING)
                               : guard_try_lock_file(&guard, file, EXIT_LOCK_TIMEOUT_MS);
    const int error = is_locked && !flush_last(&guard, file) ? guard.saved_errno : 0;
    guard.saved_errno = saved_errno;
    guard_leave(&guard);
    return error;
}

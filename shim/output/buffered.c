#include "output/buffered.h"

#include "output/fast_paths.h"
#include "output/flush.h"
#include "output/segments.h"
#include "process/process.h"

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

// A full buffer is only ever cut at a line end.
static bool put_passed(struct context *context, struct text text) {
    const pid_t tid = context->queue_call.author->tid;
    if (text.length == 0 || segments_add_passed(context->segments, tid, text)) {
        return true;
    }
    return flush_passed(context, FLUSH_BUFFER_FULL) &&
           (segments_add_passed(context->segments, tid, text) ||
            flush_with(context, (struct input){text, .has_passed = true}, FLUSH_BUFFER_FULL));
}

// The line's start may have been flushed, and be waiting in the queue.
static enum rest filter_as_rest(struct context *context, struct text line) {
    struct queue_call *call = &context->queue_call;
    const struct segment *passed = segments_passed(context->segments);
    const bool follows_lines = passed->length > 0;
    if ((call->author->writers == 0 && !context->output->queue.has_shared_writer) ||
        (follows_lines && passed->tid == call->tid)) {
        return REST_IS_NEW_LINE;
    }
    // The earlier lines are an ended thread's. Another thread may come and flush them with this
    // one.
    if (follows_lines && thread_has_printed_alone()) {
        segments_keep_behind_queue(context->segments);
        return REST_IS_NEW_LINE;
    }
    // Putting text in a buffer waits for another thread's blocked write only to keep its own order.
    context->options.wait_mode = WAIT_FOR_OWN_TEXT;
    const bool is_locked = context_lock_queue(context, context->output);
    context->options.wait_mode = WAIT_AS_APPLICATION;
    if (!is_locked) {
        return thread_has_open_line() ? REST_MUST_COME : REST_IS_NEW_LINE;
    }
    const struct input input = {.text = line, .author = call->author, .fd = context->fd};
    const enum rest rest = queue_filter_rest(call, &input, follows_lines);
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
    return text.length == 0 || flush_with(context, (struct input){.text = text},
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
        !flush_with(context, (struct input){.text = start.text}, FLUSH_MORE_FOLLOWS)) {
        return false;
    }
    use_caller_of(context, &(struct lines){.is_from_stack = start.is_from_stack});
    return flush_with(context, (struct input){text, .is_frame = is_frame}, FLUSH_BUFFER_FULL);
}

static bool add_lines(struct context *context, struct text text, bool is_from_stack) {
    struct buffer *line = &context->thread->line;
    struct lines start = take_start(context, is_from_stack, true);
    const struct text end = line->length > 0 ? line_first(text).bytes : text_of("");
    if (line->length + text.length > file_capacity(context->file) || !buffer_append(line, end)) {
        return flush_long_text(context, start, text, false);
    }
    start.text = buffer_text(line);
    context->ends_held_line = could_lose_text(end);
    const bool is_written = put_lines(context, start);
    context->ends_held_line = false;
    return is_written && put_lines(context, (struct lines){text_from(text, end.length),
                                                           .is_from_stack = is_from_stack});
}

// Whether a shared object has printed the piece, directly or through a callback of the program's.
static bool involves_library(const struct segment *piece) {
    const struct caller *caller = piece->caller;
    return caller != NULL && caller->count > 0 &&
           (!caller->starts_in_program || caller->has_library);
}

static bool add_piece(struct context *context, struct text text, bool is_from_stack,
                      bool is_frame) {
    struct segments *record = context->segments;
    const struct ruleset *rules = context_rules(context);
    struct author *author = context->queue_call.author;
    struct segment piece = {
        .author = author, .tid = author->tid, .is_shared = is_frame || !rules->whole_lines};
    // A shared piece can leave with any thread's line, and would overtake this thread's flushed
    // text.
    if (thread_has_open_line() && segments_have_shared_piece_of_other(record, piece.tid) &&
        !output_file_is_blocked(context->output) && !flush_all(context, FLUSH_EARLY)) {
        return false;
    }
    const struct segment *start = segments_piece_of(record, piece.tid);
    if (start != NULL) {
        piece.caller = start->caller;
    } else if (rules->needs_caller && is_from_stack &&
               engine_wants_caller(context_engine(context), text)) {
        context_use_stack(context);
        piece.caller = context_caller(context);
    }
    // After a library's piece, end_line_of_other_printer has to see each further one.
    piece.can_grow = watch_is_text(context->watch) && !involves_library(&piece) &&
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

// For `via`, the application's callback is another printer than the application itself.
static bool has_other_printer(struct context *context, const struct caller *earlier) {
    const bool sees_callbacks = context_rules(context)->needs_whole_stack;
    const struct caller *caller =
        sees_callbacks ? context_caller(context) : stack_innermost_caller(context->return_address);
    return caller != NULL && caller->count > 0 &&
           (caller->objects[0] != earlier->objects[0] ||
            (sees_callbacks && caller->has_library != earlier->has_library));
}

// A rule that takes a library's unfinished line must not take the application's next text with it.
static bool end_line_of_other_printer(struct context *context, struct text text) {
    const struct segment *start = segments_piece_of(context->segments, context->queue_call.tid);
    if (start == NULL || !involves_library(start)) {
        return true;
    }
    context_use_stack(context);
    if (!has_other_printer(context, start->caller)) {
        return true;
    }
    return engine_singles_out(context_engine(context), text) || !is_taken(context, start) ||
           put_lines(context, take_start(context, false, false));
}

// The start of the thread's line may be in the queue. If that is locked by a blocked write, which
// this call would not have waited for, even whole lines stay in the buffer as a piece.
static bool must_leave_to_flush(const struct context *context) {
    return thread_has_open_line() && !file_is_line_buffered(context->file) &&
           output_file_is_blocked(context->output);
}

// `is_one_call` is false for bytes that were stored inline, one by one.
static bool add_text(struct context *context, struct text text, bool is_from_stack,
                     bool is_one_call) {
    if (watch_finds_binary(context->watch, text)) {
        segments_pass_all(context->segments, 0);
        return put_passed(context, text);
    }
    if (is_from_stack && !end_line_of_other_printer(context, text)) {
        return false;
    }
    if (must_leave_to_flush(context)) {
        return add_piece(context, text, is_from_stack, false);
    }
    const size_t lines = text_whole_lines(text);
    const bool is_frame = is_one_call && lines > 0 && lines < text.length &&
                          (queue_follows_header(file_pending(context->file), text) ||
                           enqueue_is_frame(context, text));
    if (lines > 0 && !add_lines(context, text_slice(text, 0, lines), is_from_stack)) {
        return false;
    }
    if (lines > 0 && is_one_call && file_is_line_buffered(context->file) &&
        !flush_passed(context, FLUSH_REQUESTED)) {
        return false;
    }
    if (lines > 0 && lines < text.length) {
        own_level_begin_line(context_engine(context));
    }
    return lines == text.length ||
           add_piece(context, text_from(text, lines), is_from_stack, is_frame);
}

bool buffered_add_unseen(struct context *context, bool is_from_stack) {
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

bool buffered_add(struct context *context, struct text text) {
    return buffered_add_unseen(context, false) && add_text(context, text, true, true);
}

bool buffered_begin(struct context *context, struct guard *guard, FILE *file,
                    uintptr_t return_address) {
    if (process.is_exiting || !(file_is_collecting(file) || file_begin_collecting(file)) ||
        !context_begin_on_file(context, guard, file, return_address)) {
        return false;
    }
    context->segments = segments_open(file);
    return context->segments != NULL;
}

void buffered_finish_line(struct context *context, bool thread_ends) {
    if (!buffered_add_unseen(context, false)) {
        return;
    }
    struct segments *record = context->segments;
    const pid_t tid = context->queue_call.tid;
    const struct segment *start = segments_piece_of(record, tid);
    // Only a line with its newline overtakes other text, so what no rule takes keeps its place.
    const bool follows_text = segments_piece_count(record) > 1 || context->output->queue.is_in_use;
    if (thread_ends && start != NULL && !start->is_shared && follows_text &&
        !is_taken(context, start)) {
        segments_release_pieces(record, tid);
    } else {
        // When a thread ends, the end of a frame is left to the next thread that prints.
        put_lines(context, take_start(context, false, !thread_ends));
    }
}

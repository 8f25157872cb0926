#include "output/stdio.h"

#include "libc/real.h"
#include "match/line.h"
#include "output/fast_path.h"
#include "output/signals.h"
#include "process/process.h"
#include "sinks/host.h"

// One call's work on one FILE. A step that returns false has met a failed write, and set errno.
struct printing {
    struct call *call;
    struct segments *runs;
    bool is_callers; // the text comes from the code that is on the stack
};

static struct segment own_run(const struct printing *printing, enum piece_kind kind) {
    const struct queue_call *use = &printing->call->use;
    return (struct segment){.is_from_stack = printing->is_callers,
                        .kind = kind,
                        .tid = use->tid,
                        .author = use->author};
}

// libc flushes a terminal's buffer by itself before it reads, so text must not hide from that.
static enum flush_reason reason_to_filter(const FILE *file) {
    return file_is_line_buffered(file) ? ASKED_FOR : EARLY;
}

// A full buffer is only ever cut at a line end.
static bool put_passed(struct printing *printing, enum piece_kind kind, struct text text) {
    struct segments *runs = printing->runs;
    const struct segment run = own_run(printing, kind);
    if (text.length == 0 || segments_add_passed(runs, run, text)) {
        return true;
    }
    return flush_passed(printing->call, runs, BUFFER_FULL) &&
           (segments_add_passed(runs, run, text) ||
            flush_with(printing->call, runs, run, text, BUFFER_FULL));
}

// Lines of the thread's own that have passed stand between the queue's text and this.
static bool follows_passed_lines(const struct printing *printing) {
    const struct segments *runs = printing->runs;
    bool follows = runs->passed_count > 0 && thread_has_printed_alone();
    for (size_t i = 0; i < runs->passed_count && !follows; i++) {
        follows = runs->each[i].tid == printing->call->use.tid;
    }
    return follows;
}

// The line's start may have been flushed, and be waiting in the queue.
static enum rest filter_as_rest(struct printing *printing, struct text lines) {
    struct call *call = printing->call;
    struct output_file *output_file = output_file_of(call->watch.file);
    if ((call->use.author->writers == 0 && !output_file->queue.has_shared_writer) ||
        follows_passed_lines(printing)) {
        return REST_IS_NEW_LINE;
    }
    const struct text line = line_first(lines).bytes;
    if (!call_lock_queue(call, output_file)) {
        return REST_MUST_COME;
    }
    const struct piece piece = {.text = line, .author = call->use.author, .fd = call->writing.fd};
    const enum rest rest = queue_filter_rest(&call->use, &piece);
    call_unlock_queue(call);
    return rest;
}

// Returns how much is dealt with: a block, a frame or a split has to be filtered in the queue.
static size_t filter_new_lines(struct printing *printing, struct text lines) {
    struct call *call = printing->call;
    struct buffer *passed = &printing->runs->passed;
    buffer_trim(passed);
    if (!buffer_reserve(passed, lines.length)) {
        return 0;
    }
    call->use.engine.linebuf = &call->thread->linebuf;
    call->use.engine.rules = call->use.rules->rules;
    call->use.capture = passed;
    const size_t done = engine_filter_lines(&call->use.engine, lines);
    call->use.capture = NULL;
    call->thread->dropped_bytes += done > passed->length ? done - passed->length : 0;
    return done;
}

// `run` says who printed the lines.
static bool put_lines(struct printing *printing, struct segment run, struct text lines) {
    struct call *call = printing->call;
    if (lines.length == 0) {
        return true;
    }
    use_caller_of(call, &run);
    const enum rest rest = filter_as_rest(printing, lines);
    if (rest == REST_PASSES) {
        const struct text first = line_first(lines).bytes;
        if (!put_passed(printing, PIECE_PASSED_REST, first)) {
            return false;
        }
        lines = text_from(lines, first.length);
    }
    if (rest != REST_MUST_COME) {
        lines = text_from(lines, filter_new_lines(printing, lines));
        if (!put_passed(printing, PIECE_PASSED, buffer_text(&printing->runs->passed))) {
            return false;
        }
    }
    return lines.length == 0 ||
           flush_with(call, printing->runs, run, lines, reason_to_filter(call->file));
}

// Takes the start of the thread's line out of the buffer, into runs->line.
static struct segment take_start(struct printing *printing, bool takes_shared) {
    const struct segment first =
        segments_take_pieces(printing->runs, printing->call->use.author, takes_shared);
    struct segment run = own_run(printing, PIECE_UNFILTERED);
    run.caller = first.caller;
    run.is_shared = first.is_shared;
    return run;
}

// libc would flush for such text too, so it goes to the queue as it is, without a copy.
static bool send_long_text(struct printing *printing, struct segment start, struct segment run,
                           struct text text) {
    struct segments *runs = printing->runs;
    return flush_with(printing->call, runs, start, buffer_text(&runs->line), MORE_FOLLOWS) &&
           flush_with(printing->call, runs, run, text, BUFFER_FULL);
}

static bool add_lines(struct printing *printing, struct text lines) {
    const struct segment run = own_run(printing, PIECE_UNFILTERED);
    if (printing->runs->count == printing->runs->passed_count &&
        lines.length <= file_capacity(printing->call->file)) {
        return put_lines(printing, run, lines);
    }
    struct buffer *line = &printing->runs->line;
    struct segment start = take_start(printing, true);
    const struct text end = line->length > 0 ? line_first(lines).bytes : text_of("");
    if (line->length + lines.length > file_capacity(printing->call->file) ||
        !buffer_append(line, end)) {
        return send_long_text(printing, start, run, lines);
    }
    start.is_shared = false;
    return put_lines(printing, start, buffer_text(line)) &&
           put_lines(printing, run, text_from(lines, end.length));
}

static bool continues_own_piece(const struct printing *printing) {
    const struct segments *runs = printing->runs;
    return runs->count > runs->passed_count &&
           runs->each[runs->count - 1].tid == printing->call->use.tid;
}

static bool add_piece(struct printing *printing, struct text text, bool ends_frame) {
    struct call *call = printing->call;
    struct segments *runs = printing->runs;
    const struct ruleset *rules = call->use.rules->rules;
    struct segment run = own_run(printing, PIECE_UNFILTERED);
    run.is_shared = ends_frame || !rules->whole_lines;
    call->use.engine.linebuf = &call->thread->linebuf;
    if (rules->needs_caller && printing->is_callers && !continues_own_piece(printing) &&
        engine_wants_caller(&call->use.engine, text)) {
        run.caller = stack_caller(rules->needs_whole_stack);
    }
    call->thread->files_with_pieces |= runs->bit;
    if (segments_add_piece(runs, run, text)) {
        return true;
    }
    return flush_passed(call, runs, BUFFER_FULL) &&
           (segments_add_piece(runs, run, text) ||
            send_long_text(printing, take_start(printing, true), run, text));
}

static bool add_binary(struct printing *printing, struct text text) {
    return flush_all(printing->call, BUFFER_FULL) && put_passed(printing, PIECE_PASSED, text);
}

// A call that ends a line and stops in mid-line has printed a frame, or a buffer of its own.
static bool add_text(struct printing *printing, struct text text, bool is_one_call) {
    struct call *call = printing->call;
    if (watch_finds_binary(call->watch, text)) {
        return add_binary(printing, text);
    }
    const size_t lines = text_whole_lines(text);
    if (lines > 0 && !add_lines(printing, text_slice(text, 0, lines))) {
        return false;
    }
    if (lines > 0 && is_one_call && file_is_line_buffered(call->file) &&
        !flush_passed(call, printing->runs, ASKED_FOR)) {
        return false;
    }
    return lines == text.length ||
           add_piece(printing, text_from(text, lines), lines > 0 && is_one_call);
}

// Bytes that were put there inline continue the piece before them, whoever that belongs to.
static bool add_unseen(struct printing *printing, bool is_callers) {
    struct segments *runs = printing->runs;
    segments_close_piece(runs);
    if (segments_are_many(runs)) {
        return flush_all(printing->call, EARLY);
    }
    if (runs->length == file_pending(runs->file).length) {
        return true;
    }
    const struct text unseen = segments_take_unseen(runs);
    if (!is_callers && runs->count > runs->passed_count && !continues_own_piece(printing)) {
        runs->each[runs->count - 1].is_shared = true;
    }
    struct printing inline_printing = {printing->call, runs, is_callers};
    return unseen.length == 0 || add_text(&inline_printing, unseen, false);
}

static bool is_inside_call_on(const struct call *call, const FILE *file) {
    const struct call *outer = call->outer;
    while (outer != NULL && outer->file != file) {
        outer = outer->outer;
    }
    return outer != NULL;
}

// False if the text is left to libc, and filtered when it is flushed.
static bool prepare(struct printing *printing, struct call *call, FILE *file) {
    call->file = file;
    *printing = (struct printing){call, NULL, true};
    if (!process.is_exiting && !is_inside_call_on(call, file) &&
        (file_is_collecting(file) || file_begin_collecting(file)) &&
        filtering_begin(call, file_descriptor(file))) {
        printing->runs = segments_find_or_add(file);
    }
    return printing->runs != NULL;
}

// Dropped text never fills the buffer, and so never reaches the write at which its thread could
// have been cancelled.
static void conclude(const struct printing *printing, int error) {
    struct call *call = printing->call;
    struct thread *thread = printing->runs != NULL ? call->thread : NULL;
    const bool would_have_flushed = thread != NULL && thread_is_due_for_cancellation(thread);
    if (thread != NULL && host_queue_is_in_use()) {
        signals_handle();
    }
    call_end(call, error);
    if (would_have_flushed) {
        thread->dropped_bytes = 0;
        pthread_testcancel();
    }
}

static size_t write_by_libc(FILE *file, struct text text) {
    return real()->fwrite(text.bytes, 1, text.length, file);
}

// Ends the call.
__attribute__((noinline)) static size_t write_in_full(struct call *call, FILE *file,
                                                      struct text text) {
    struct printing printing;
    if (!prepare(&printing, call, file)) {
        call_end(call, 0);
        return write_by_libc(file, text);
    }
    const bool is_written = add_unseen(&printing, false) && add_text(&printing, text, true);
    if (is_written) {
        fast_path_allow_continuing(printing.runs, call->watch, call->use.tid);
    }
    conclude(&printing, is_written ? 0 : errno);
    return is_written ? text.length : 0;
}

__attribute__((noinline)) static size_t write_in_call(FILE *file, struct text text) {
    struct call call;
    if (text.length > 0 && file_is_unbuffered(file)) {
        return flush_unbuffered(file, text);
    }
    if (text.length == 0 || !call_begin(&call)) {
        return write_by_libc(file, text);
    }
    call_lock_file(&call, file);
    if (!fast_path_add(&call, file, text)) {
        return write_in_full(&call, file, text);
    }
    call_end(&call, 0);
    return text.length;
}

size_t buffered_write(FILE *file, struct text text) {
    const bool is_piece = text.length > 0 && !text_ends_with(text, '\n');
    return is_piece && fast_path_continue(file, text) ? text.length : write_in_call(file, text);
}

void buffered_catch_up(FILE *file, bool is_callers) {
    const struct segments *runs = segments_find(file);
    struct call call;
    if (file_is_wide(file) || file_pending(file).length == (runs != NULL ? runs->length : 0) ||
        !call_begin(&call)) {
        return;
    }
    call_lock_file(&call, file);
    struct printing printing;
    if (prepare(&printing, &call, file)) {
        add_unseen(&printing, is_callers);
    }
    conclude(&printing, 0);
}

void buffered_finish_line(FILE *file, bool takes_shared) {
    struct call call;
    if (!call_begin(&call)) {
        return;
    }
    struct printing printing;
    if (call_try_to_lock_file(&call, file) && file_pending(file).length > 0 &&
        file_is_collecting(file) && prepare(&printing, &call, file) &&
        add_unseen(&printing, false)) {
        printing.is_callers = false;
        const struct segment start = take_start(&printing, takes_shared);
        put_lines(&printing, start, buffer_text(&printing.runs->line));
    }
    call_end(&call, 0);
}

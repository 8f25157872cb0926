// Each input comes from one thread, for one descriptor. The pair is a writer, which exists
// while it has a line or a block open:
//
//     input --> writer: block, unfinished line --> outgoing --> descriptor
//                        |                            ^
//                        +--> dropped, routed         +-- whole lines, as soon as they have passed
//
// Between two uses of a queue these hold. check_invariants asserts them in test builds.
//
//   1. Every byte that was added is in one place: in a writer's line buffer, outgoing, written, or
//      taken by a rule. Nothing is left in the buffers that ending a writer uses.
//   2. Every listed writer has something open: text, or a line whose start is out.
//   3. A thread has at most one writer for a descriptor, and a descriptor at most one that is
//      shared, so a thread's text keeps its order. Only a shared writer outlives its thread, or
//      holds the text of several.
//   4. A writer holds at most an open block and one unfinished line. Whole lines do not wait, and
//      they alone overtake the pieces of other writers.
//   5. A writer's arrivals tile its unfinished line, with rising counts. Unfinished text leaves in
//      the order of those counts.
//   6. A writer keeps its rules alive exactly while it holds text.
//   7. The text of an interruption lies within the unfinished line.
//   8. The cached flags, such as `holds_text` and `has_shared_writer`, match the list of writers.
#include "output/queue.h"

#include "output/ending.h"
#include "output/fast_paths.h"
#include "output/interruption.h"
#include "output/writer.h"

#ifdef QUIET_CHECKED
#include <assert.h>

static void check_writer(const struct queue *queue, const struct writer *writer) {
    const struct linebuf *linebuf = &writer->linebuf;
    const size_t unfinished = linebuf_unfinished_length(linebuf);
    assert(writer->ending == KEEP_WAITING && writer->released.length == 0);           // 1
    assert(!linebuf_is_idle(linebuf) || writer_holds_text(writer));                   // 2
    assert(writer->author != NULL ? writer->author->writers > 0 : writer->is_shared); // 3
    assert(writer->is_shared ? writer_find(queue, NULL, writer->fd) == writer : !writer->is_mixed);
    assert(writer->author == NULL || writer_find(queue, writer->author, writer->fd) == writer);
    assert(linebuf->finished - linebuf->start ==
           (linebuf_has_block(linebuf) ? linebuf->block.length : 0)); // 4
    assert(!text_contains(linebuf_unfinished(linebuf), '\n'));
    const struct arrival *arrivals = writer_arrivals(writer);
    const size_t count = writer_piece_count(writer);
    assert(count > 0 ? arrivals[0].start == 0 : unfinished == 0); // 5
    for (size_t i = 0; i < count; i++) {
        assert(arrivals[i].start < (i + 1 < count ? arrivals[i + 1].start : unfinished));
        assert(arrivals[i].count < (i + 1 < count ? arrivals[i + 1].count : queue->arrivals + 1));
    }
    assert((writer->rules != NULL) == writer_holds_text(writer));                            // 6
    assert(!writer->interruption.is_under_way || writer->interruption.length <= unfinished); // 7
}

static void check_invariants(const struct queue *queue) {
    bool holds_text = queue->outgoing.bytes.length > 0;
    for (const struct writer *writer = queue->writers; writer != NULL; writer = writer->next) {
        check_writer(queue, writer);
        holds_text |= writer_holds_text(writer);
        assert(queue->has_shared_writer || !writer->is_shared); // 8
    }
    assert(queue->has_outgoing == (queue->outgoing.bytes.length > 0));
    assert(queue->active == NULL && queue->holds_text == holds_text);
}
#else
static void check_invariants(const struct queue *queue) {
    (void)queue;
}
#endif

// Threads that each print a line end one within a few turns. Those that go on taking turns are
// writing one text together, as a pool of I/O threads does. A single byte weighs less, since lines
// are also printed a character at a time.
enum {
    TURN_WEIGHT = 8,
    MAX_TURNS_EACH = 24 * TURN_WEIGHT
};

static bool has_suffix(struct text text, const char *suffix) {
    const size_t length = strlen(suffix);
    return text.length >= length && text_equals(text_from(text, text.length - length), suffix);
}

// A blank line in CRLF ends a header. It is either the end of `before` or the start of `text`.
bool queue_follows_header(struct text before, struct text text) {
    return has_suffix(before, "\n\r\n") ||
           (has_suffix(before, "\r\n") && text_starts_with(text, "\r\n"));
}

static void note_last_bytes(struct queue *queue, struct text text) {
    const size_t kept = sizeof queue->last_bytes;
    if (text.length >= kept) {
        memcpy(queue->last_bytes, text.bytes + text.length - kept, kept);
    } else {
        memmove(queue->last_bytes, queue->last_bytes + text.length, kept - text.length);
        memcpy(queue->last_bytes + kept - text.length, text.bytes, text.length);
    }
}

static void note_line_end(struct queue *queue) {
    queue->latest_line_end = ++queue->arrivals;
    queue->turns = 0;
}

static void end_one(struct queue_call *call, struct writer *writer, enum ending ending) {
    writer->ending = ending;
    ending_apply(call);
}

// Among several threads, whole lines matter more than the order of stdout and stderr.
static void release_other_descriptors(struct queue_call *call, const struct input *input) {
    if (!input->is_lone_printer && call->own_rules->rules->whole_lines) {
        return;
    }
    for (struct writer *other = call->queue->writers; other != NULL; other = other->next) {
        if (other->fd != input->fd && writer_holds_text(other) && !writer_is_hidden(call, other)) {
            end_one(call, other, RELEASE);
        }
    }
}

// Lines that have passed come after their own thread's unfinished text, and overtake any other's.
static size_t add_passed(struct queue_call *call, const struct writer *own,
                         const struct input *input) {
    for (struct writer *writer = call->queue->writers; writer != NULL; writer = writer->next) {
        if (writer == own || (writer->awaits_rest && writer->fd == input->fd)) {
            end_one(call, writer, RELEASE);
            writer_reset(writer);
            linebuf_reset(&writer->linebuf);
        }
    }
    note_line_end(call->queue);
    call->fd = input->fd;
    call->stream = input->stream;
    return outgoing_pass(call, input->text);
}

static size_t count_writers_in_order(const struct queue *queue) {
    size_t count = 0;
    for (const struct writer *writer = queue->writers; writer != NULL; writer = writer->next) {
        count += writer_is_in_order(queue, writer);
    }
    return count;
}

static size_t count_writers(const struct queue *queue) {
    size_t count = 0;
    for (const struct writer *writer = queue->writers; writer != NULL; writer = writer->next) {
        count++;
    }
    return count;
}

static void count_turn(struct queue_call *call, const struct writer *writer, struct text text) {
    struct queue *queue = call->queue;
    if (queue->latest_writer == writer) {
        return;
    }
    queue->latest_writer = writer;
    queue->turns += text.length > 1 ? TURN_WEIGHT : 1;
    if (queue->turns >= 2 * MAX_TURNS_EACH && writer_is_in_order(queue, writer) &&
        queue->turns / MAX_TURNS_EACH >= count_writers(queue)) {
        queue->turns = 0;
        queue_end(call, on_any_descriptor(OF_ALL_THREADS), RELEASE);
    }
}

// For `via`, the application's callback is another printer than the application itself.
static bool hides_by_stack(const struct ruleset *rules) {
    return rules->spares_callers && rules->needs_whole_stack;
}

static bool has_other_caller(const struct queue_call *call, const struct writer *writer) {
    return subject_of_unfinished(&writer->linebuf).caller !=
           call->engine.callbacks->caller(call->engine.context);
}

// A rule that goes by the printer must not take another printer's text along with its own, nor miss
// its own behind a runtime's. So the line ends here for the rules, though not on the screen.
static bool ends_before(struct queue_call *call, struct writer *writer, struct printer printer,
                        struct text text) {
    const struct ruleset *rules = call->own_rules->rules;
    const struct printer earlier = writer->printer;
    const bool has_changed = earlier.object != NULL && printer.object != earlier.object;
    if (has_changed && rules->spares_callers && (earlier.is_language || printer.is_language)) {
        return true;
    }
    const bool leaves_library = has_changed && earlier.is_library;
    return (leaves_library || hides_by_stack(rules)) && writer_is_hidden(call, writer) &&
           (leaves_library || has_other_caller(call, writer)) &&
           !interruption_is_taken(call, writer, text);
}

static void note_printer(struct queue_call *call, struct writer *writer, struct text text) {
    const struct printer printer = call->callbacks->printer(call->engine.context);
    if (ends_before(call, writer, printer, text)) {
        end_one(call, writer, FINISH);
    }
    interruption_note_printer(call, writer, printer);
}

// Text waits only for a reason: a rule could match it, or someone could print into its line.
static size_t run_filter(struct queue_call *call, struct writer *writer, const struct input *input,
                         struct text text) {
    struct queue *queue = call->queue;
    const bool is_message = interruption_wants(call, writer, text);
    const bool must_stay_whole =
        input->must_stay_whole || (input->among_threads && !writer->is_shared);
    const bool is_released = writer->linebuf.mode == LINEBUF_PASSING;
    const bool would_overtake = is_released && count_writers_in_order(queue) > 0;
    struct engine *engine = writer_begin_filtering(call, writer, &writer->linebuf);
    engine->release_early = !is_message && !must_stay_whole;
    engine->holds_rest = is_message || would_overtake;
    const size_t done = engine_feed(engine, text);
    writer_end_filtering(call, writer);
    interruption_note_added(writer, done);
    return done;
}

static size_t add_unfiltered(struct queue_call *call, struct writer *writer,
                             const struct input *input) {
    struct queue *queue = call->queue;
    const bool was_in_line = linebuf_is_in_line(&writer->linebuf);
    const bool is_own = input->author == call->author;
    if (is_own && (was_in_line || writer->interruption.is_under_way)) {
        note_printer(call, writer, input->text);
    }
    const struct text tail = text_from(input->text, text_whole_lines(input->text));
    const bool ends_line = tail.length < input->text.length;
    const struct text before = {queue->last_bytes, sizeof queue->last_bytes};
    const bool continues_frame = tail.length > 0 && (queue_follows_header(before, input->text) ||
                                                     (writer->is_shared && !ends_line));
    writer->is_shared = false;
    writer->awaits_rest &= !ends_line;
    writer->has_cr = (writer->has_cr && !ends_line) || text_contains(tail, '\r');
    if (input->is_frame || continues_frame || !call->own_rules->rules->whole_lines) {
        writer_share(queue, writer);
    }
    writer->waiting.may_be_prompt = input->is_own_flush;
    writer->last_piece_length = input->text.length;
    writer->waiting.idle_ms = 0;
    if (ends_line) {
        note_line_end(queue);
    }

    size_t done = interruption_take(call, writer, input->text);
    if (done < input->text.length) {
        const size_t added = run_filter(call, writer, input, text_from(input->text, done));
        writer_note_arrival(queue, writer, added);
        done += added;
    }
    const bool has_begun_line = !was_in_line || (ends_line && !writer->interruption.is_under_way);
    if (has_begun_line && linebuf_is_in_line(&writer->linebuf)) {
        writer->printer =
            is_own ? call->callbacks->printer(call->engine.context) : (struct printer){0};
    }
    if (!ends_line) {
        count_turn(call, writer, input->text);
    }
    return done;
}

// A block holds one thread's lines: it must neither take another's with it, nor let its thread's
// later lines overtake those that it holds.
static size_t add_to_writer(struct queue_call *call, struct writer *writer,
                            const struct input *input) {
    const bool untangles = call->own_rules->rules->whole_lines;
    if (writer->author != input->author && writer_holds_text(writer)) {
        writer->is_mixed = true;
        if (untangles && writer_has_block(writer)) {
            end_one(call, writer, CUT_BLOCK);
        }
    }
    writer_give_to(writer, input->author);
    writer->linebuf.stream = input->stream;
    const size_t done = add_unfiltered(call, writer, input);
    if (writer->is_mixed && !writer->is_shared) {
        end_one(call, writer,
                linebuf_unfinished_length(&writer->linebuf) > 0 ? RELEASE : CUT_BLOCK);
    }
    writer->is_mixed &= writer_holds_text(writer) && writer->is_shared;
    return done;
}

// A fast path. Most pieces come right after the one before them, from the same code, and have to
// wait as it does. They change nothing but the length of the line.
static bool lengthen_line(struct queue_call *call, struct writer *writer,
                          const struct input *input) {
    const struct ruleset *rules = call->own_rules->rules;
    const bool is_same_turn =
        writer == call->queue->latest_writer && writer_piece_count(writer) > 0 &&
        writer_arrivals(writer)[writer_piece_count(writer) - 1].count == call->queue->arrivals;
    const bool must_wait =
        input->must_stay_whole || input->among_threads || rules->any_start_can_match[input->stream];
    if (!is_same_turn || !must_wait || input->has_passed || input->is_frame ||
        input->author != call->author || !rules->whole_lines || hides_by_stack(rules) ||
        writer->is_shared || writer->interruption.is_under_way ||
        writer->waiting.may_be_prompt != input->is_own_flush || text_ends_with(input->text, '\n') ||
        call->callbacks->printer(call->engine.context).object != writer->printer.object ||
        !engine_lengthen_line(&writer->linebuf, input->text)) {
        return false;
    }
    writer->waiting.idle_ms = 0;
    writer->last_piece_length = input->text.length;
    note_last_bytes(call->queue, input->text);
    return true;
}

size_t queue_add(struct queue_call *call, const struct input *input) {
    struct queue *queue = call->queue;
    release_other_descriptors(call, input);
    struct writer *writer = writer_find(queue, input->author, input->fd);
    if (writer != NULL && fast_paths_are_on() && lengthen_line(call, writer, input)) {
        return input->text.length;
    }
    call->has_added = true;
    if (writer == NULL && !input->has_passed) {
        writer = writer_open(queue, input->fd);
    }
    // Without memory for a writer, unfiltered text passes too.
    const size_t done = writer != NULL && !input->has_passed ? add_to_writer(call, writer, input)
                                                             : add_passed(call, writer, input);
    note_last_bytes(queue, text_slice(input->text, 0, done));
    if (queue->writers != NULL) {
        writers_close_idle(queue);
    }
    return done;
}

// While other threads print, a line whose start is out and whose rest is not would be torn.
static bool could_be_torn(const struct queue *queue, const struct writer *writer) {
    bool found = writer_holds_text(writer) && !writer_is_in_order(queue, writer);
    for (const struct writer *other = queue->writers; other != NULL; other = other->next) {
        found |= other->author != writer->author;
    }
    return found;
}

static bool passes_with(struct queue_call *call, struct writer *writer, struct text rest) {
    if (writer->linebuf.mode != LINEBUF_FILTERING) {
        return writer->linebuf.mode != LINEBUF_AFTER_CUT_CR;
    }
    struct engine *engine = writer_begin_filtering(call, writer, &writer->linebuf);
    const bool passes = engine_passes_with(engine, rest);
    writer_end_filtering(call, writer);
    return passes;
}

enum rest queue_filter_rest(struct queue_call *call, const struct input *rest, bool follows_lines) {
    struct writer *writer = writer_find(call->queue, rest->author, rest->fd);
    if (writer == NULL || writer->awaits_rest || (writer->is_shared && follows_lines)) {
        return REST_IS_NEW_LINE;
    }
    struct linebuf *linebuf = &writer->linebuf;
    if (!writer->waiting.may_be_prompt || writer_has_block(writer) || follows_lines ||
        linebuf->mode == LINEBUF_IN_FRAME || could_be_torn(call->queue, writer)) {
        return REST_MUST_COME;
    }
    if (linebuf_is_in_line(linebuf)) {
        note_printer(call, writer, rest->text);
    }
    const bool is_newline_after_cr = !linebuf_is_idle(linebuf) && rest->text.bytes[0] == '\n';
    if (!linebuf_is_in_line(linebuf) && !is_newline_after_cr) {
        return REST_IS_NEW_LINE;
    }
    const struct interruption *interruption = &writer->interruption;
    if (interruption->is_under_way &&
        (interruption->length > 0 || interruption->linebuf.held.length > 0 ||
         interruption_is_taken(call, writer, rest->text))) {
        return REST_MUST_COME;
    }
    if (!passes_with(call, writer, rest->text)) {
        return REST_MUST_COME;
    }
    linebuf->mode = LINEBUF_PASSING;
    writer->awaits_rest = true;
    return REST_PASSES;
}

void queue_note_flush(struct queue_call *call, int fd) {
    struct writer *writer = writer_find(call->queue, call->author, fd);
    if (writer != NULL) {
        writer->waiting.may_be_prompt = true;
    }
}

static bool has_other_block(const struct writer *writer, const struct ruleset *rules) {
    const struct rule *rule = writer->linebuf.block.rule ?: writer->interruption.linebuf.block.rule;
    return rule != NULL && rule->set != rules;
}

// A program that copies text, as cat does, writes a full buffer and then reads on. The line that it
// has cut is no prompt.
static bool is_prompt(const struct writer *writer, struct selection selection) {
    const size_t length = writer->last_piece_length;
    const bool is_copy = length > selection.max_prompt_bytes || length == selection.copied_bytes ||
                         length % MIN_BUFFER_BYTES == 0;
    const bool is_unfinished = linebuf_unfinished_length(&writer->linebuf) > 0 ||
                               linebuf_unfinished_length(&writer->interruption.linebuf) > 0;
    return writer->waiting.may_be_prompt && is_unfinished && !is_copy;
}

static bool is_selected(const struct queue_call *call, struct selection selection,
                        const struct writer *writer) {
    if ((unsigned)writer->fd < selection.first_fd || (unsigned)writer->fd > selection.last_fd ||
        (selection.max_prompt_bytes > 0 && !is_prompt(writer, selection)) ||
        (selection.spares_blocks && has_other_block(writer, selection.except_blocks_of))) {
        return false;
    }
    if (writer->is_shared) {
        return selection.whose != OF_ENDING_THREAD;
    }
    return selection.whose == OF_ALL_THREADS || writer->author == call->author;
}

void queue_end(struct queue_call *call, struct selection selection, enum ending ending) {
    for (struct writer *writer = call->queue->writers; writer != NULL; writer = writer->next) {
        if (is_selected(call, selection, writer)) {
            const bool is_spared = selection.spares_hidden && writer_is_hidden(call, writer);
            writer->ending = is_spared ? CUT_BLOCK : ending;
        } else if (selection.whose == OF_ENDING_THREAD && writer->author == call->author) {
            writer_give_to(writer, NULL);
        }
    }
    ending_apply(call);
}

static enum ending ending_after_tick(struct queue_call *call, struct writer *writer, int elapsed_ms,
                                     int quiet_ms) {
    // The thread could not end this writer itself, as another one was blocked in a write.
    if (!writer->is_shared && writer->author->tid != writer->tid) {
        return FINISH;
    }
    const int hold_ms = call->own_rules->rules->hold_ms;
    const struct linebuf *message = &writer->interruption.linebuf;
    struct waiting *waiting = &writer->waiting;
    waiting->has_block = writer_has_block(writer);
    // Releasing the text that a block interrupts would cut that block short.
    waiting->has_line =
        linebuf_unfinished_length(message->held.length > 0 ? message : &writer->linebuf) > 0;
    waiting->quiet_ms = quiet_ms;
    policy_add_tick(&waiting->line_ms, waiting->has_line ? elapsed_ms : 0, hold_ms);
    policy_add_tick(&waiting->idle_ms, elapsed_ms, hold_ms);
    const enum ending due = writer_holds_text(writer) ? policy_due(waiting, hold_ms) : KEEP_WAITING;
    return due == RELEASE && writer_is_hidden(call, writer) ? CUT_BLOCK : due;
}

bool queue_tick(struct queue_call *call, int elapsed_ms, int quiet_ms) {
    struct queue *queue = call->queue;
    bool is_waiting = false;
    for (struct writer *writer = queue->writers; writer != NULL; writer = writer->next) {
        writer->ending = ending_after_tick(call, writer, elapsed_ms, quiet_ms);
        // A hidden line needs no timer: it stays until its thread ends it.
        is_waiting |= writer->ending == KEEP_WAITING && writer_holds_text(writer);
        is_waiting |= writer->ending == CUT_BLOCK && writer->waiting.has_block;
    }
    ending_apply(call);
    // An error is left for the application's next call to meet.
    if (queue->outgoing.error == 0) {
        outgoing_write(call);
    }
    return is_waiting || (queue->outgoing.bytes.length > 0 && queue->outgoing.error == 0);
}

void queue_before_unlock(struct queue_call *call) {
    struct queue *queue = call->queue;
    if (queue->is_in_use || queue->writers != NULL || queue->outgoing.bytes.length > 0) {
        writers_close_idle(queue);
    }
    check_invariants(call->queue);
}

void queue_dump(struct queue_call *call, bool is_sound) {
    struct queue *queue = call->queue;
    ending_dump(call);
    if (is_sound) {
        outgoing_discard(queue);
        for (struct writer *writer = queue->writers; writer != NULL; writer = writer->next) {
            writer_reset(writer);
        }
        writers_close_idle(queue);
    }
}

void queue_recover(struct queue *queue) {
    if (queue->outgoing.is_in_flight) {
        outgoing_discard(queue);
    }
    struct writer *writer = queue->active;
    if (writer != NULL) {
        struct linebuf *linebuf = &writer->linebuf;
        struct queue_call call = {.queue = queue, .fd = writer->fd, .stream = linebuf->stream};
        call.error = EINTR; // so that nothing is written from here
        if (linebuf->start < linebuf->held.length) {
            outgoing_emit(&call, linebuf_held(linebuf));
        }
        linebuf->finished = linebuf->held.length;
        writer_reset(writer);
        linebuf->mode = LINEBUF_FILTERING;
    }
    queue->active = NULL;
    // The jump may have come between adding a piece and noting its arrival.
    for (writer = queue->writers; writer != NULL; writer = writer->next) {
        writer_note_arrival(queue, writer, writer_piece_count(writer) == 0 ? SIZE_MAX : 0);
    }
    writers_close_idle(queue);
}

bool queue_holds_stdout(const struct queue *queue) {
    bool holds = queue->outgoing.bytes.length > 0 && queue->outgoing.stream == STREAM_STDOUT;
    for (const struct writer *writer = queue->writers; writer != NULL; writer = writer->next) {
        holds |= writer_holds_text(writer) && writer->linebuf.stream == STREAM_STDOUT;
    }
    return holds;
}

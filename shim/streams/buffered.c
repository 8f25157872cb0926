#include "streams/buffered.h"

#include "base/clock.h"
#include "libc/real.h"
#include "libc/stack.h"
#include "streams/holding.h"
#include "streams/process.h"
#include "streams/raw.h"

#include <sys/single_threaded.h>

static size_t through_last_newline(struct text text) {
    if (text.length == 0 || text_ends_with(text, '\n')) {
        return text.length;
    }
    const char *last = memrchr(text.bytes, '\n', text.length);
    return last != NULL ? (size_t)(last - text.bytes) + 1 : 0;
}

static size_t through_first_newline(struct text text) {
    const char *first = memchr(text.bytes, '\n', text.length);
    return first != NULL ? (size_t)(first - text.bytes) + 1 : text.length;
}

static void begin_file_call(struct call *call, struct channel *channel, enum manner manner) {
    struct known_file *known = channel->file;
    if (channel->lane.held.length > 0 && channel->flushes_seen != known->flushes) {
        channel->flushed = channel->lane.held.length;
    }
    call_begin(call, channel, manner);
    call->output.through_file = true;
    call->output.persists = true;
    // What the timer could not write comes before anything that the FILE may flush.
    if (channel->backlog.length > 0 && !output_backlog(&call->output)) {
        known->file->_flags |= _IO_ERR_SEEN;
        buffer_trim(&channel->backlog);
    }
    // No timer runs for text that nobody has flushed, so its second is measured here.
    if (lane_has_block(&channel->lane) && channel->flushed == 0 &&
        clock_coarse_ms() - channel->latest_line_ms > BLOCK_IDLE_MS) {
        call_end_held_text(call, CUT_BLOCK);
    }
}

// Takes the unjudged bytes out of the FILE, and gives them after any that were parked.
static struct text take_tail(struct channel *channel) {
    struct known_file *known = channel->file;
    struct buffer *joined = &channel->thread->joined;
    const struct text tail = file_tail(known);
    buffer_clear(joined);
    channel_unpark(channel, joined);
    if (known->tail_owner == channel && tail.length > 0) {
        // Without the memory for a copy, the bytes stay where they are and pass.
        known->mark += buffer_append(joined, tail) ? 0 : tail.length;
        known->file->_IO_write_ptr = known->mark;
    }
    channel->left_tail = false;
    return buffer_text(joined);
}

// Another thread's unfinished line is parked with that thread. Whole lines before it were written
// inline, and the newcomer judges them.
__attribute__((noinline)) static void take_ownership(struct channel *channel) {
    struct known_file *known = channel->file;
    struct channel *previous = atomic_exchange(&known->tail_owner, channel);
    const struct text tail = file_tail(known);
    const size_t lines = through_last_newline(tail);
    if (previous != NULL && lines < tail.length) {
        channel_park(previous, text_from(tail, lines));
        known->file->_IO_write_ptr = known->mark + lines;
        known->flush_is_awaited = true;
    }
    if (lines > 0 && channel->has_parked) {
        known->mark += lines; // they would be taken for the rest of the newcomer's own line
    }
}

static void feed(struct call *call, struct text text, struct text ahead) {
    struct channel *channel = call->output.channel;
    if (text.length == 0) {
        return;
    }
    if (channel->lane.stream == STREAM_STDOUT && watch_finds_binary(channel->outlet, text, ahead)) {
        call_end_held_text(call, RELEASE);
        output_input(&call->output, text);
        return;
    }
    // Alone, so that the flush is replayed on this line or, if it is dropped, on none.
    const size_t first = channel->flushed > 0 ? through_first_newline(text) : text.length;
    call_feed(call, text_slice(text, 0, first));
    if (first < text.length) {
        call_feed(call, text_from(text, first));
    }
}

// The tail was printed by earlier calls, so this call's stack says nothing about it.
static void feed_tail(struct call *call, struct text tail, struct text ahead) {
    const bool caller_known = call->caller_known;
    call->caller = call->output.channel->tail_caller;
    call->caller_known = caller_known || call->caller != NULL;
    feed(call, tail, ahead);
    call->caller_known = caller_known;
}

static void leave_tail(struct call *call, struct text earlier, struct text text) {
    struct channel *channel = call->output.channel;
    FILE *file = channel->file->file;
    if (earlier.length + text.length > file_room(file)) {
        output_flush_file(&call->output);
    }
    if (earlier.length == 0) {
        channel->tail_caller = engine_wants_caller(&call->engine, text) ? stack_caller() : NULL;
    }
    file_append(file, earlier);
    file_append(file, text);
    channel->left_tail = true;
}

static void flush(struct call *call) {
    struct channel *channel = call->output.channel;
    output_flush_file(&call->output);
    channel->flushed = channel->lane.held.length;
}

static void conclude(struct call *call, uint32_t flushes_before) {
    struct channel *channel = call->output.channel;
    struct known_file *known = channel->file;
    if (known->flush_is_awaited && known->flushes != flushes_before) {
        known->flush_is_awaited = false;
        holding_note_flush(call);
    }
    channel->flushes_seen = known->flushes;
    if (lane_has_block(&channel->lane)) {
        channel->latest_line_ms = clock_coarse_ms();
        known->flush_is_awaited |= channel->flushed == 0;
    }
    holding_conclude(call);
    channel->flushes_seen = known->flushes;
}

// How a call's text divides into what is judged now and what goes back into the FILE as its tail.
struct division {
    struct text tail; // from earlier calls
    struct text text;
    size_t judged_of_tail;
    size_t judged_of_text;
    bool flushes; // all is judged, and what stays held counts as flushed
};

static struct division divide(const struct channel *channel, struct text tail, struct text text,
                              bool flushes) {
    const FILE *file = channel->file->file;
    struct division division = {tail, text, tail.length, through_last_newline(text), flushes};
    if (division.judged_of_text == 0) {
        division.judged_of_tail = through_last_newline(tail);
    }
    const size_t left =
        tail.length - division.judged_of_tail + text.length - division.judged_of_text;
    // libc flushes a terminal's buffer by itself before it reads, and that must not overtake
    // text that is held.
    const bool could_overtake = (file->_flags & FILE_LINE_BUFFERED) != 0 &&
                                (channel->thread->holds_text || lane_has_block(&channel->lane));
    if (flushes || left >= file_capacity(file) || (left > 0 && could_overtake)) {
        return (struct division){tail, text, tail.length, text.length, true};
    }
    return division;
}

static void judge(struct call *call, const struct division *division) {
    struct text lines = text_slice(division->text, 0, division->judged_of_text);
    const struct text ahead = text_from(division->text, lines.length);
    if (division->judged_of_tail > 0) {
        // A line that is joined here is judged in place, and not copied again by the engine.
        struct buffer *joined = &call->output.channel->thread->joined;
        size_t length = division->judged_of_tail;
        const size_t end = through_first_newline(lines);
        if (end <= joined->capacity - joined->length && length == joined->length) {
            buffer_append(joined, text_slice(lines, 0, end));
            lines = text_from(lines, end);
            length += end;
        }
        feed_tail(call, text_slice(buffer_text(joined), 0, length), lines.length ? lines : ahead);
    }
    feed(call, lines, ahead);
}

// The commonest state by far: a full buffer that is this thread's, and nothing held.
static bool is_routine(const struct channel *channel) {
    const struct known_file *known = channel->file;
    return known->tail_owner == channel && (known->file->_flags & FILE_LINE_BUFFERED) == 0 &&
           !channel->thread->holds_text;
}

// The text ends a line. False if it has done nothing.
static bool write_routinely(struct channel *channel, struct text text, int *error) {
    struct known_file *known = channel->file;
    struct buffer *joined = &channel->thread->joined;
    const struct text tail = file_tail(known);
    if (tail.length > 0) {
        // With a tail, the lines of the text would each need their own caller.
        if (tail.length + text.length > joined->capacity || process.rules->needs_caller) {
            return false;
        }
        memcpy(mempcpy(joined->bytes, tail.bytes, tail.length), text.bytes, text.length);
        text = (struct text){joined->bytes, tail.length + text.length};
        known->file->_IO_write_ptr = known->mark;
    }
    channel->left_tail = false;
    const uint32_t flushes_before = known->flushes;
    struct call call;
    begin_file_call(&call, channel, BY_APPLICATION);
    feed(&call, text, text_of(""));
    conclude(&call, flushes_before);
    *error = call.output.error;
    return true;
}

// False if it has done nothing.
static bool flush_routinely(struct channel *channel, int *error) {
    struct known_file *known = channel->file;
    if (known->flush_is_awaited || file_tail(known).length > 0) {
        return false;
    }
    struct output output = {.channel = channel, .manner = BY_APPLICATION, .fd = channel->fd};
    output_flush_file(&output);
    channel->flushes_seen = known->flushes;
    *error = output.error;
    return true;
}

static void write_through(struct channel *channel, struct text text, bool flushes, int *error) {
    struct known_file *known = channel->file;
    FILE *file = known->file;
    if (known->tail_owner != channel) {
        take_ownership(channel);
    }
    const uint32_t flushes_before = known->flushes;
    const struct division division = divide(channel, take_tail(channel), text, flushes);
    const size_t judged = division.judged_of_tail + division.judged_of_text;
    const bool ends_line = judged > 0 && (file->_flags & FILE_LINE_BUFFERED) != 0;
    const bool has_buffered = file->_IO_write_ptr > file->_IO_write_base;
    if (((division.flushes || ends_line) && (judged > 0 || has_buffered)) ||
        division.tail.length + text.length > file_room(file)) {
        holding_keep_order(channel, (division.flushes || ends_line) && !has_buffered);
    }

    struct call call;
    begin_file_call(&call, channel, BY_APPLICATION);
    call.output.will_flush = division.flushes || ends_line;
    judge(&call, &division);
    if (call.output.will_flush) {
        flush(&call);
    }
    conclude(&call, flushes_before);
    if (judged < division.tail.length + text.length) {
        leave_tail(&call, text_from(division.tail, division.judged_of_tail),
                   text_from(text, division.judged_of_text));
    }
    if (channel->thread->joined.length > 0) {
        buffer_trim(&channel->thread->joined);
    }
    *error = call.output.error;
}

// The first output makes libc allocate the buffer and choose between full and line buffering.
static bool is_ready_for_bytes(FILE *file) {
    if ((file->_flags & FILE_PUTTING) != 0 && file->_IO_write_base != NULL && file->_mode < 0) {
        return true;
    }
    return file->_mode <= 0 && real()->__overflow(file, EOF) != EOF;
}

static struct channel *open_channel(struct visit *visit, struct known_file *known) {
    const int fd = known->file->_fileno;
    const struct watch watch = watch_lookup(fd);
    struct thread *thread = watch.outlet != NULL ? visit_lock_own_thread(visit) : NULL;
    struct channel *channel = thread != NULL ? thread_channel(thread, fd, known) : NULL;
    if (channel != NULL) {
        visit->channel = channel;
        channel_bind(channel, fd, watch);
    }
    return channel;
}

static struct raw_result write_within(struct visit *visit, struct known_file *known,
                                      struct text text) {
    FILE *file = known->file;
    struct channel *channel = NULL;
    if (is_ready_for_bytes(file)) {
        if ((file->_flags & FILE_UNBUFFERED) != 0) {
            const struct raw_result result = raw_write_within(visit, file->_fileno, text, true);
            if (result.error != 0) {
                file->_flags |= _IO_ERR_SEEN;
            }
            return result;
        }
        channel = open_channel(visit, known);
    }
    struct raw_result result = {0};
    if (channel == NULL) {
        result.done = real()->fwrite(text.bytes, 1, text.length, file);
        result.error = result.done < text.length ? errno : 0;
        return result;
    }
    const bool ends_line = text_ends_with(text, '\n');
    if (!(ends_line && is_routine(channel) && write_routinely(channel, text, &result.error))) {
        write_through(channel, text, false, &result.error);
    }
    // Dropped text never reaches the write at which its thread could have been cancelled.
    if (!__libc_single_threaded && ends_line) {
        visit_unlock_thread(visit);
        pthread_testcancel();
    }
    result.done = result.error == 0 ? text.length : 0;
    return result;
}

static size_t write_slowly(FILE *file, struct text text) {
    struct visit visit;
    if (!visit_begin(&visit)) {
        return real()->fwrite(text.bytes, 1, text.length, file);
    }
    struct known_file *known = files_find_or_add(file);
    if (known == NULL) {
        visit_end(&visit, 0);
        return real()->fwrite(text.bytes, 1, text.length, file);
    }
    visit_lock_file(&visit, file);
    const struct raw_result result = write_within(&visit, known, text);
    visit_end(&visit, result.error);
    return result.done;
}

// Most pieces of a line only need to be added to its tail.
static inline bool extend_tail(struct known_file *known, struct text text) {
    FILE *file = known->file;
    struct channel *channel = own_thread != NULL ? own_thread->through_file[known->index] : NULL;
    if (channel == NULL || known->tail_owner != channel || channel->has_parked ||
        file->_IO_write_end - file->_IO_write_ptr < (ptrdiff_t)text.length ||
        (process.rules->needs_caller && !channel->left_tail)) {
        return false;
    }
    file_append(file, text);
    channel->left_tail = true;
    return true;
}

__attribute__((noinline)) static bool lock_and_extend_tail(struct known_file *known,
                                                           struct text text) {
    real()->flockfile(known->file);
    const bool extended = extend_tail(known, text);
    funlockfile(known->file);
    return extended;
}

static inline size_t write_bytes(FILE *file, struct known_file *known, struct text text) {
    if (text.length == 0) {
        return 0;
    }
    if (known == NULL || text_ends_with(text, '\n') || visit_is_under_way() ||
        memchr(text.bytes, '\n', text.length) != NULL) {
        return write_slowly(file, text);
    }
    const bool extended =
        __libc_single_threaded ? extend_tail(known, text) : lock_and_extend_tail(known, text);
    return extended ? text.length : write_slowly(file, text);
}

size_t buffered_write_any(FILE *file, struct text text) {
    return write_bytes(file, files_find(file), text);
}

size_t buffered_write(FILE *file, struct text text) {
    struct known_file *known = files_find(file);
    return known != NULL && known->is_wide ? 0 : write_bytes(file, known, text);
}

static bool is_buffering(const FILE *file) {
    return (file->_flags & (FILE_PUTTING | FILE_UNBUFFERED)) == FILE_PUTTING &&
           file->_IO_write_base != NULL && file->_mode < 0;
}

// Runs an empty write on a FILE that has a tail to look after. False if it is not such a FILE.
static bool touch(FILE *file, bool flushes, int *error) {
    struct known_file *known = files_find(file);
    struct visit visit;
    if (known == NULL || !visit_begin(&visit)) {
        return false;
    }
    visit_lock_file(&visit, file);
    struct channel *channel = is_buffering(file) ? open_channel(&visit, known) : NULL;
    if (channel != NULL && !(flushes && is_routine(channel) && flush_routinely(channel, error))) {
        write_through(channel, text_of(""), flushes, error);
    }
    visit_end(&visit, *error);
    return channel != NULL;
}

int buffered_flush(FILE *file) {
    int error = 0;
    if (!touch(file, true, &error)) {
        return real()->fflush(file);
    }
    if (!__libc_single_threaded) {
        pthread_testcancel();
    }
    return error != 0 ? EOF : 0;
}

void buffered_claim(FILE *file) {
    const struct known_file *known = __libc_single_threaded ? NULL : files_find(file);
    const struct channel *owner = known != NULL ? known->tail_owner : NULL;
    if (known != NULL && (owner == NULL || owner->thread != own_thread || owner->has_parked)) {
        int error = 0;
        touch(file, false, &error);
    }
}

int buffered_settle(struct visit *visit, struct channel *channel, enum ending ending) {
    struct known_file *known = channel->file;
    FILE *file = known->file;
    if (!is_buffering(file) || !visit_try_to_lock_thread(visit, channel->thread)) {
        return 0;
    }
    visit->channel = channel;
    // The tail comes out in any case, as judged text has to go in before it.
    struct channel *owner = known->tail_owner;
    struct buffer *tail = &visit->scratch;
    buffer_clear(tail);
    if (buffer_append(tail, file_tail(known))) {
        file->_IO_write_ptr = known->mark;
    }
    const bool takes_tail = ending != CUT_BLOCK && (owner == channel || owner == NULL) &&
                            watch_lookup(file->_fileno).outlet != NULL;
    struct call call;
    begin_file_call(&call, channel, AT_BARRIER);
    if (ending != CUT_BLOCK) {
        struct buffer *parked = &channel->thread->joined;
        buffer_clear(parked);
        channel_unpark(channel, parked);
        feed(&call, buffer_text(parked), text_of(""));
    }
    if (takes_tail) {
        feed(&call, buffer_text(tail), text_of(""));
        buffer_clear(tail);
        channel->left_tail = false;
    }
    call_end_held_text(&call, ending);
    if (tail->length > file_room(file)) {
        output_flush_file(&call.output);
    }
    file_append(file, buffer_text(tail));
    channel->flushes_seen = known->flushes;
    thread_review(channel->thread);
    visit_unlock_thread(visit);
    return call.output.error;
}

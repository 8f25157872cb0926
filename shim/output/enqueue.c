#include "output/enqueue.h"

#include "output/signals.h"
#include "output/timer.h"
#include "output/writer.h"
#include "process/process.h"
#include "sinks/host.h"

// The copies that runtimes make of stdout are the ones that they close behind libc's back.
bool enqueue_begin(struct call *call) {
    struct output_file *output_file = output_file_of(call->watch.file);
    if ((call->writing.fd > STDERR_FILENO && !filtering_confirm_file(call)) ||
        !call_lock_queue(call, output_file)) {
        return false;
    }
    output_file_note_use(output_file);
    if (output_file->queue.has_outgoing) {
        outgoing_write(&call->use);
    }
    return true;
}

// Where the text has to wait in any case, the answer would change nothing.
static bool is_for_shared_file(const struct call *call) {
    return !call->use.newest_rules->rules->any_start_can_match[call->watch.stream] &&
           watch_is_shared(call->watch.file, call->writing.fd);
}

size_t enqueue_add(struct call *call, struct piece piece, enum flush_reason reason) {
    if (call->use.error != 0) {
        return 0;
    }
    if (piece.author != NULL) {
        thread_note_line_start(piece.author);
    }
    piece.fd = call->writing.fd;
    piece.stream = call->watch.stream;
    piece.is_own_flush = reason == ASKED_FOR && piece.author == call->use.author;
    piece.is_lone_printer = thread_is_lone_printer();
    piece.among_threads = process_is_threaded();
    piece.must_stay_whole =
        !text_ends_with(piece.text, '\n') && (reason >= EARLY || is_for_shared_file(call));
    return queue_add(&call->use, &piece);
}

static struct selection on_own_descriptor(const struct call *call, enum whose whose) {
    return (struct selection){whose, (unsigned)call->writing.fd, (unsigned)call->writing.fd};
}

size_t enqueue_add_own(struct call *call, struct text text, bool may_end_frame,
                        enum flush_reason reason) {
    struct queue_call *use = &call->use;
    const size_t lines = text_whole_lines(text);
    struct piece piece = {.text = text, .kind = PIECE_UNFILTERED, .author = use->author};
    piece.ends_frame = may_end_frame && lines > 0 && lines < text.length;
    if (watch_finds_binary(call->watch, text)) {
        piece.kind = PIECE_PASSED;
    }
    // A handler's line must not be taken for the end of the noise that it interrupted. But for a
    // block, that need not be asked before a rule is about to act.
    const struct writer *writer =
        lines > 0 ? writer_find(use->queue, use->author, call->writing.fd) : NULL;
    call->ends_held_line = writer != NULL && writer_holds_text(writer);
    if (call->ends_held_line && writer_has_block(writer) &&
        thread_is_in_signal_handler(call->thread)) {
        queue_end(use, on_own_descriptor(call, OF_OWN_THREAD), RELEASE);
    }
    return enqueue_add(call, piece, reason);
}

static bool can_wait(struct call *call) {
    if (call->use.rules->rules->hold_ms == 0 || process.is_exiting || process.is_sandboxed) {
        return false;
    }
    // The file was looked at when the line began.
    if (call->use.has_added &&
        (!filtering_spot_check_file(call) ||
         output_file_would_fail(output_file_of(call->watch.file), call->writing.fd))) {
        return false;
    }
    signals_handle();
    return timer_request();
}

static void write_and_unlock(struct call *call, struct enqueue_result *result) {
    struct queue_call *use = &call->use;
    if (!outgoing_write(use) && !is_temporary_error(use->error)) {
        outgoing_discard(use->queue);
        result->has_lost_text = true;
    }
    result->error = use->error;
    call_unlock_queue(call);
}

// The timer is started with no lock held, as that goes through the application's allocator.
struct enqueue_result enqueue_end(struct call *call, enum flush_reason reason) {
    struct enqueue_result result = {0};
    struct output_file *output_file = call->locked_output;
    if (reason == LAST) {
        queue_end(&call->use, on_own_descriptor(call, OF_ALL_THREADS), FINISH);
    }
    write_and_unlock(call, &result);
    if (output_file->queue.holds_text && reason <= EARLY && !can_wait(call) && reason != EARLY &&
        call_lock_queue(call, output_file)) {
        queue_end(&call->use, on_any_descriptor(OF_ALL_THREADS), RELEASE);
        write_and_unlock(call, &result);
    }
    if (host_queue_is_in_use()) {
        signals_handle();
    }
    return result;
}

bool enqueue_can_bypass(const struct output_file *output_file) {
    const struct queue *queue = &output_file->queue;
    return !queue->is_in_use ||
           (!queue->has_outgoing && !queue->has_shared_writer && own_thread != NULL &&
            own_thread->author.writers == 0 && !thread_is_lone_printer());
}

bool enqueue_leaves_rest_to_timer(const struct output_file *output_file) {
    return !output_file->queue.holds_text ||
           (!process.is_exiting && !process.is_sandboxed && timer_request());
}

int enqueue_note_flush(int fd) {
    const struct watched_file *file = fd_lookup(fd).file;
    struct call call;
    if (file == NULL || !output_file_of(file)->queue.awaits_flush || !call_begin(&call)) {
        return 0;
    }
    int error = 0;
    const bool concerns_others = enqueue_can_bypass(output_file_of(file)) &&
                                 enqueue_leaves_rest_to_timer(output_file_of(file));
    if (!concerns_others && filtering_begin(&call, fd) && enqueue_begin(&call)) {
        filtering_set_caller(&call, NULL);
        queue_note_flush(&call.use, fd);
        error = enqueue_end(&call, ASKED_FOR).error;
    }
    call_end(&call, 0);
    return is_temporary_error(error) ? 0 : error;
}

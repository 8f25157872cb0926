#include "output/enqueue.h"

#include "output/forwarded.h"
#include "output/signals.h"
#include "output/timer.h"
#include "output/writer.h"
#include "process/process.h"

bool enqueue_begin(struct context *context) {
    struct output_file *output = context->output;
    // The copies that runtimes make of stdout are the ones that they close behind libc's back.
    if ((context->fd > STDERR_FILENO && !context_confirm_file(context)) ||
        !context_lock_queue(context, output)) {
        return false;
    }
    forwarded_mark(context->watch, context->fd);
    atomic_store_explicit(&output->uses, output->uses + 1, memory_order_relaxed);
    context->queue_call.error = 0;
    if (output->queue.has_outgoing) {
        guard_block_handlers();
        outgoing_write(&context->queue_call);
    }
    return true;
}

// watch_is_shared can cost system calls, so it is not asked where the text has to wait in any case.
static bool is_for_shared_file(const struct context *context) {
    return !context_rules(context)->any_start_can_match[context->watch.stream] &&
           watch_is_shared(context->watch.file, context->fd);
}

size_t enqueue_input(struct context *context, struct input *input, enum flush_reason reason) {
    struct queue_call *call = &context->queue_call;
    if (call->error != 0) {
        return 0;
    }
    input->fd = context->fd;
    input->stream = context->watch.stream;
    // Nothing else matters for lines that have passed, if no text waits.
    if (input->has_passed && !call->queue->is_in_use) {
        return queue_add(call, input);
    }
    if (input->author != NULL) {
        thread_note_line_start(input->author);
    }
    if (call->queue->holds_text && text_contains(input->text, '\n')) {
        guard_block_handlers();
    }
    input->is_own_flush = reason == FLUSH_REQUESTED && input->author == call->author;
    input->is_lone_printer = thread_is_lone_printer();
    input->among_threads = process_is_threaded();
    input->must_stay_whole = !text_ends_with(input->text, '\n') &&
                             (reason >= FLUSH_EARLY || is_for_shared_file(context));
    return queue_add(call, input);
}

static struct selection on_own_descriptor(const struct context *context, enum whose whose) {
    const unsigned fd = (unsigned)context->fd;
    return (struct selection){.whose = whose, .first_fd = fd, .last_fd = fd};
}

size_t enqueue_own(struct context *context, struct input input, enum flush_reason reason) {
    struct queue_call *call = &context->queue_call;
    input.author = call->author;
    input.has_passed |= watch_finds_binary(context->watch, input.text);
    // A signal handler's line must not be taken for the end of the noise that it interrupted.
    // Detecting a handler costs a system call, so that is put off until a rule is about to act. An
    // open block would take the line without such a moment.
    const struct writer *writer = call->queue->holds_text && text_contains(input.text, '\n')
                                      ? writer_find(call->queue, call->author, context->fd)
                                      : NULL;
    context->ends_held_line = writer != NULL && writer_holds_text(writer);
    if (context->ends_held_line && writer_has_block(writer) &&
        thread_is_in_signal_handler(context->thread)) {
        queue_end(call, on_own_descriptor(context, OF_OWN_THREAD), RELEASE);
    }
    return enqueue_input(context, &input, reason);
}

// A call that ends a line and starts another is no evidence by itself: printf("\n[worker %d] ")
// does.
bool enqueue_is_frame(const struct context *context, struct text text) {
    if (text_ends_with(text, '\n') || !text_contains(text, '\n')) {
        return false;
    }
    const bool has_header = memmem(text.bytes, text.length, "\n\r\n", 3) != NULL;
    return has_header || text.length >= 2 * MIN_BUFFER_BYTES ||
           stack_printer(context->return_address).is_language;
}

static bool can_wait(struct context *context) {
    if (context_rules(context)->hold_ms == 0 || process.is_exiting || process.is_sandboxed) {
        return false;
    }
    // A piece that only lengthens a line needs no check: there was one when the line began.
    if (context->queue_call.has_added && (!context_spot_check_file(context) ||
                                          output_file_would_fail(context->output, context->fd))) {
        return false;
    }
    signals_install();
    return timer_request();
}

static void write_and_unlock(struct context *context, struct enqueue_result *result) {
    struct queue_call *call = &context->queue_call;
    if (!outgoing_write(call) && !is_temporary_error(call->error)) {
        outgoing_discard(call->queue);
        result->has_lost_text = true;
    }
    result->error = call->error;
    context_unlock_queue(context);
}

struct enqueue_result enqueue_end(struct context *context, enum flush_reason reason) {
    struct enqueue_result result = {0};
    struct output_file *output = context->output;
    if (reason == FLUSH_LAST) {
        queue_end(&context->queue_call, on_own_descriptor(context, OF_ALL_THREADS), FINISH);
    }
    write_and_unlock(context, &result);
    // The timer is started with no lock held, as that goes through the application's allocator.
    const bool has_no_timer =
        output->queue.holds_text && reason <= FLUSH_EARLY && !can_wait(context);
    if (has_no_timer && reason != FLUSH_EARLY && context_lock_queue(context, output)) {
        queue_end(&context->queue_call, on_any_descriptor(OF_ALL_THREADS), RELEASE);
        write_and_unlock(context, &result);
    }
    signals_install_for_reports();
    return result;
}

// Without the shim this flush would have had nothing to write. So it does not wait for another
// thread's blocked write, nor write what other threads have left.
__attribute__((noinline)) static int note_flush(int fd) {
    struct guard guard;
    if (!thread_may_have_text() || !guard_enter(&guard)) {
        return 0;
    }
    int error = 0;
    struct context context;
    if (context_begin(&context, &guard, fd, 0)) {
        context_set_caller(&context, NULL);
        context.options.wait_mode = WAIT_FOR_OWN_TEXT;
        if (context_confirm_file(&context) && context_lock_queue(&context, context.output)) {
            context.options.wait_mode = WAIT_AS_APPLICATION;
            queue_note_flush(&context.queue_call, fd);
            error = enqueue_end(&context, FLUSH_REQUESTED).error;
        }
    }
    guard_leave(&guard);
    return is_temporary_error(error) ? 0 : error;
}

int enqueue_note_flush(int fd) {
    const struct watched_file *file = fd_lookup(fd).file;
    return file != NULL && output_file_of(file)->queue.awaits_flush ? note_flush(fd) : 0;
}

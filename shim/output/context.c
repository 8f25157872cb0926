#include "output/context.h"

#include "base/clock.h"
#include "engine/fast_match.h"
#include "libc/file.h"
#include "output/forwarded.h"
#include "process/process.h"
#include "rules/current.h"
#include "rules/sources.h"

#include <fcntl.h>

// A piece of a line, or a line through a FILE, costs less than the fstat that would confirm its
// descriptor, so a flood of them is checked only this often in each tick of the clock.
enum {
    CHECKS_PER_TICK = 16
};

bool context_confirm_file(struct context *context) {
    if (!context->is_confirmed) {
        context->is_confirmed = kernel_refers_to(context->fd, watched_file_id(context->watch.file));
    }
    if (!context->is_confirmed) {
        fd_invalidate(context->fd);
    }
    return context->is_confirmed;
}

bool context_spot_check_file(struct context *context) {
    struct thread *thread = context->thread;
    if (!context->is_confirmed) {
        const int64_t tick = clock_coarse_ms();
        thread->checks_this_tick = tick == thread->checks_tick_ms ? thread->checks_this_tick : 0;
        thread->checks_tick_ms = tick;
        if (thread->checks_this_tick == CHECKS_PER_TICK) {
            return true;
        }
        thread->checks_this_tick++;
    }
    return context_confirm_file(context);
}

const struct caller *context_find_caller(struct ruleset *rules, uintptr_t return_address) {
    const struct caller *innermost = stack_innermost_caller(return_address);
    if (innermost != NULL && !ruleset_needs_stack(rules, innermost)) {
        return innermost;
    }
    return stack_caller(rules->needs_whole_stack);
}

const struct caller *context_caller(struct context *context) {
    if (!context->knows_caller) {
        struct ruleset *rules = context->queue_call.rules->rules;
        context_set_caller(context, context_find_caller(rules, context->return_address));
    }
    return context->caller;
}

// `quiet audit` also watches a stdout that is data, but only to record what is printed to it.
static bool is_out_of_scope(const struct context *context, const struct watched_file *file) {
    const struct ruleset *rules = context_rules(context);
    return rules->recording != NULL && !rules->scope_all && file != NULL &&
           watched_file_needs_scope_all(file);
}

// The queue's callbacks.

static size_t write_for_queue(void *argument, int fd, struct text text, bool is_input) {
    const struct context *context = argument;
    const int target = fd == context->fd ? fd : output_file_descriptor(context->output, fd);
    if (target < 0) {
        return text.length; // the text's file is gone, and no other may get it
    }
    struct write_options options = context->options;
    options.may_fall_short = is_input && !options.is_by_stdio;
    return output_file_write(context->output, options, target, text);
}

static bool may_gather(void *argument) {
    const struct context *context = argument;
    return watched_file_of(context->output)->is_regular ||
           (kernel_fcntl(context->queue_call.fd, F_GETFL, 0) & O_NONBLOCK) == 0;
}

static struct printer printer(void *argument) {
    const struct context *context = argument;
    return stack_printer(context->return_address);
}

static const struct queue_callbacks QUEUE_CALLBACKS = {write_for_queue, may_gather, printer};

// The destinations' callbacks.

// A message takes its turn after what this call has already let through. The context is NULL for
// text that came through the C interface.
static int write_message(struct context *context, enum stream stream, struct text bytes) {
    if (context != NULL && context->guard->locked_queue != NULL) {
        outgoing_write(&context->queue_call);
    }
    return output_file_write_message(stream, bytes);
}

static int write_stream(void *argument, enum stream stream, struct text bytes) {
    struct context *context = argument;
    const int fd = stream_descriptor(stream);
    if (context != NULL && is_out_of_scope(context, fd_lookup(fd).file)) {
        return EBADF;
    }
    if (context == NULL || context->queue_call.fd != fd ||
        (context->guard->locked_queue == NULL && context->queue_call.capture == NULL)) {
        return write_message(context, stream, bytes);
    }
    context->queue_call.engine.stopped |= !outgoing_emit(&context->queue_call, bytes);
    return 0;
}

static void write_warning(void *argument, struct text line) {
    write_message(argument, STREAM_STDERR, line);
}

const struct sinks_callbacks CONTEXT_SINKS_CALLBACKS = {.write_stream = write_stream,
                                                        .warn = write_warning};

// The engine's callbacks.

static size_t pass(void *argument, struct text input) {
    struct context *context = argument;
    return outgoing_pass(&context->queue_call, input);
}

static bool emit(void *argument, struct text text) {
    struct context *context = argument;
    return outgoing_emit(&context->queue_call, text);
}

static bool send_message(void *argument, const struct destination *to,
                         const struct message *message) {
    const struct context *context = argument;
    // A notice starts a line of its own, even after unfinished last words.
    if (message->stays) {
        output_file_end_line(message->stream);
    }
    return sinks_send(context->queue_call.rules->sinks, to, message, argument);
}

static struct stamp stamp(void *argument) {
    const struct context *context = argument;
    return (struct stamp){clock_wall_ms(), process.pid, context->queue_call.tid};
}

static int64_t monotonic_ms(void *unused) {
    (void)unused;
    return clock_monotonic_ms();
}

static const struct caller *caller(void *argument) {
    return context_caller(argument);
}

static bool confirm(void *argument) {
    struct context *context = argument;
    if (context->ends_held_line && thread_is_in_signal_handler(context->thread)) {
        return false;
    }
    context->ends_held_line = false;
    context->has_edited = true;
    return context->queue_call.capture != NULL ? context_spot_check_file(context)
                                               : context_confirm_file(context);
}

static bool was_filtered(void *argument, struct text line) {
    const struct context *context = argument;
    return forwarded_includes(context->queue_call.engine.linebuf->stream, line);
}

static const struct engine_callbacks ENGINE_CALLBACKS = {
    .pass = pass,
    .emit = emit,
    .send = send_message,
    .warn = write_warning,
    .stamp = stamp,
    .monotonic_ms = monotonic_ms,
    .caller = caller,
    .confirm = confirm,
    .was_filtered = was_filtered,
};

void context_init(struct context *context, struct guard *guard, struct thread *thread, int fd,
                  uintptr_t return_address) {
    const struct watch watch = fd_lookup(fd);
    // Every field is named. If some were left out, the compiler would clear the whole struct first.
    const struct queue_call call = {
        .queue = NULL,
        .callbacks = &QUEUE_CALLBACKS,
        .engine = {thread->rules->rules, &thread->author.workspace, &thread->linebuf,
                   &ENGINE_CALLBACKS, context, .release_early = false, .holds_rest = false,
                   .stopped = false},
        .author = &thread->author,
        .own_rules = thread->rules,
        .is_out_of_scope = false,
        .rules = thread->rules,
        .fd = fd,
        .stream = watch.stream,
        .tid = thread->author.tid,
        .capture = NULL,
        .has_added = false,
        .gathers = false,
        .texts_passed = 0,
        .error = 0,
    };
    *context = (struct context){
        .guard = guard,
        .thread = thread,
        .fd = fd,
        .watch = watch,
        .return_address = return_address,
        .file = NULL,
        .segments = NULL,
        .may_cancel = false,
        .output = watch.file != NULL ? output_file_of(watch.file) : NULL,
        .options = {.wait_mode = WAIT_AS_APPLICATION},
        .queue_call = call,
        .caller = NULL,
        .knows_caller = false,
        .is_confirmed = watch.file == NULL, // then there is nothing to confirm
        .ends_held_line = false,
        .has_edited = false,
    };
}

struct engine *context_engine(struct context *context) {
    struct queue_call *call = &context->queue_call;
    struct linebuf *linebuf = &context->thread->linebuf;
    linebuf->stream = context->watch.stream;
    linebuf->is_out_of_scope = is_out_of_scope(context, context->watch.file);
    call->engine.rules = context_rules(context);
    call->engine.linebuf = linebuf;
    call->fd = context->fd;
    call->stream = context->watch.stream;
    return &call->engine;
}

__attribute__((noinline)) static void take_current_rules(struct guard *guard,
                                                         struct thread *thread) {
    struct active_rules *old = thread->rules;
    struct active_rules *current = current_rules_ref();
    if (current == NULL) {
        return;
    }
    // Print pending "N more like" notices before the old rules are freed.
    if (old != NULL) {
        struct context context;
        context_init(&context, guard, thread, -1, 0);
        engine_send_retired_notices(&context.queue_call.engine);
    }
    thread->rules = current;
    active_rules_unref(old);
    forwarded_note_rules(current->rules);
}

static bool has_rules(struct guard *guard, struct thread *thread) {
    if (thread->rules == NULL || !current_rules_are(thread->rules)) {
        take_current_rules(guard, thread);
    }
    return thread->rules != NULL;
}

bool context_begin(struct context *context, struct guard *guard, int fd, uintptr_t return_address) {
    struct thread *thread = thread_claim();
    if (thread == NULL || (thread->rules == NULL && !has_rules(guard, thread))) {
        return false;
    }
    sources_poll();
    has_rules(guard, thread);
    context_init(context, guard, thread, fd, return_address);
    thread->author.workspace.output_call++;
    return context->output != NULL;
}

bool context_begin_on_file(struct context *context, struct guard *guard, FILE *file,
                           uintptr_t return_address) {
    if (!context_begin(context, guard, file_descriptor(file), return_address)) {
        return false;
    }
    context->file = file;
    context->may_cancel = file_is_cancellable(file);
    context->options.is_by_stdio = true;
    return true;
}

bool context_begin_for_held(struct context *context, struct guard *guard, enum wait_mode wait_mode,
                            struct thread *temporary) {
    struct thread *thread = own_thread ?: temporary;
    if (!has_rules(guard, thread)) {
        return false;
    }
    context_init(context, guard, thread, -1, 0);
    context->options.wait_mode = wait_mode;
    context_set_caller(context, NULL);
    return true;
}

bool context_lock_queue(struct context *context, struct output_file *output) {
    context->guard->locked_queue = &output->queue;
    if (!output_file_lock(output, context->options)) {
        context->guard->locked_queue = NULL;
        return false;
    }
    context->output = output;
    context->queue_call.queue = &output->queue;
    context->queue_call.is_out_of_scope = is_out_of_scope(context, watched_file_of(output));
    return true;
}

void context_unlock_queue(struct context *context) {
    queue_before_unlock(&context->queue_call);
    lock_release(&context->output->queue.lock);
    context->guard->locked_queue = NULL;
    guard_unblock_handlers();
}

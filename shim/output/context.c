#include "output/context.h"

#include "base/clock.h"
#include "process/process.h"
#include "rules/current.h"
#include "rules/sources.h"

#include <fcntl.h>

// A piece of a line, or a line through a FILE, costs less than the fstat that would confirm its
// descriptor, so a flood of them is checked only this often in each tick of the clock.
enum {
    CHECKS_PER_TICK = 16
};

static size_t write_to_output(struct queue_call *use, int fd, struct text text, bool is_input) {
    const struct call *call = (struct call *)use;
    struct writing writing = call->writing;
    writing.persists |= !is_input;
    const size_t done = output_file_write(call->locked_output, &writing, fd, text);
    if (done < text.length && use->error == 0) {
        use->error = errno;
    }
    return done;
}

static bool may_gather(struct queue_call *use) {
    const struct call *call = (struct call *)use;
    return output_file_watched(call->locked_output)->is_regular ||
           (kernel_fcntl(use->fd, F_GETFL, 0) & O_NONBLOCK) == 0;
}

static struct printer printer(struct queue_call *use) {
    return stack_printer(((struct call *)use)->return_address);
}

static const struct queue_callbacks QUEUE_CALLBACKS = {write_to_output, may_gather, printer};

// A notice starts a line of its own, even after unfinished last words.
static bool send_message(void *context, const struct destination *to,
                         const struct message *message) {
    const struct call *call = context;
    const struct watched_file *file =
        message->stays ? fd_lookup(stream_descriptor(message->stream)).file : NULL;
    if (file != NULL && output_file_of(file)->is_in_line) {
        output_file_write_routed(message->stream, text_of("\n"));
    }
    return sinks_send(call->use.rules->sinks, to, message, context);
}

// Routed text takes its turn after what this call has already let through.
static int write_stream(void *context, enum stream stream, struct text bytes) {
    struct call *call = context;
    struct queue_call *use = &call->use;
    const bool can_emit = call->locked_output != NULL || use->capture != NULL;
    if (can_emit && use->fd == stream_descriptor(stream)) {
        use->engine.stopped |= !outgoing_emit(use, bytes);
        return 0;
    }
    if (call->locked_output != NULL) {
        outgoing_write(use);
    }
    return output_file_write_routed(stream, bytes);
}

static void warn_of(void *context, struct text line) {
    struct call *call = context;
    if (call->locked_output != NULL) {
        outgoing_write(&call->use);
    }
    output_file_write_routed(STREAM_STDERR, line);
}

const struct sinks_callbacks FILTERING_SINKS = {.write_stream = write_stream, .warn = warn_of};

static struct stamp stamp(void *context) {
    const struct call *call = context;
    return (struct stamp){clock_wall_ms(), process.pid, call->use.tid};
}

static int64_t monotonic_ms(void *context) {
    (void)context;
    return clock_monotonic_ms();
}

static const struct caller *caller(void *context) {
    struct call *call = context;
    if (!call->knows_caller) {
        filtering_set_caller(call, stack_caller(call->use.rules->rules->needs_whole_stack));
    }
    return call->caller;
}

bool filtering_confirm_file(struct call *call) {
    if (!call->is_confirmed) {
        call->is_confirmed = kernel_refers_to(call->writing.fd, watched_file_id(call->watch.file));
    }
    if (!call->is_confirmed) {
        fd_invalidate(call->writing.fd);
    }
    return call->is_confirmed;
}

bool filtering_spot_check_file(struct call *call) {
    struct thread *thread = call->thread;
    if (!call->is_confirmed) {
        const int64_t tick = clock_coarse_ms();
        thread->checks_this_tick = tick == thread->checks_tick_ms ? thread->checks_this_tick : 0;
        thread->checks_tick_ms = tick;
        if (thread->checks_this_tick == CHECKS_PER_TICK) {
            return true;
        }
        thread->checks_this_tick++;
    }
    return filtering_confirm_file(call);
}

static bool confirm(void *context) {
    struct call *call = context;
    if (call->ends_held_line && thread_is_in_signal_handler(call->thread)) {
        return false;
    }
    call->ends_held_line = false;
    call->has_edited = true;
    return call->use.capture != NULL ? filtering_spot_check_file(call)
                                     : filtering_confirm_file(call);
}

static const struct engine_callbacks ENGINE_CALLBACKS = {
    .pass = outgoing_pass,
    .emit = outgoing_emit,
    .send = send_message,
    .warn = warn_of,
    .stamp = stamp,
    .monotonic_ms = monotonic_ms,
    .caller = caller,
    .confirm = confirm,
};

static void use_rules_of_thread(struct call *call) {
    struct thread *thread = call->thread;
    call->use = (struct queue_call){
        .callbacks = &QUEUE_CALLBACKS,
        .engine = {thread->rules->rules, &thread->author.workspace, &thread->linebuf,
                   &ENGINE_CALLBACKS, call},
        .author = &thread->author,
        .newest_rules = thread->rules,
        .rules = thread->rules,
        .fd = call->writing.fd,
        .stream = call->watch.stream,
        .tid = thread->author.tid,
    };
    thread->linebuf.stream = call->watch.stream;
}

// What `by` has held back under the old rules would otherwise go untold.
__attribute__((noinline)) static void take_current_rules(struct call *call) {
    struct thread *thread = call->thread;
    struct active_rules *old = thread->rules;
    struct active_rules *current = current_rules_ref();
    if (current == NULL) {
        return;
    }
    if (old != NULL) {
        use_rules_of_thread(call);
        engine_send_notices(&call->use.engine);
    }
    thread->rules = current;
    active_rules_unref(old);
}

static bool is_inside_filtering(const struct call *call) {
    const struct call *outer = call->outer;
    while (outer != NULL && outer->thread == NULL) {
        outer = outer->outer;
    }
    return outer != NULL;
}

// While an outer call is using the thread's rules, they stay.
static bool take_rules(struct call *call) {
    const bool may_change = !is_inside_filtering(call);
    struct thread *thread = call->thread;
    if (thread->rules == NULL) {
        take_current_rules(call);
    }
    if (may_change && call->writing.write_mode == BY_APPLICATION) {
        sources_poll();
    }
    if (may_change && !current_rules_are(thread->rules)) {
        take_current_rules(call);
    }
    if (thread->rules != NULL) {
        use_rules_of_thread(call);
    }
    return thread->rules != NULL;
}

static void begin_for_application(struct call *call, struct thread *thread, struct watch watch,
                                  int fd) {
    call->watch = watch;
    call->thread = thread;
    call->writing = (struct writing){.write_mode = BY_APPLICATION, .fd = fd};
    call->knows_caller = false;
    call->is_confirmed = false;
    call->has_edited = false;
}

bool filtering_begin(struct call *call, int fd) {
    const struct watch watch = fd_lookup(fd);
    begin_for_application(call, watch.file != NULL ? thread_claim() : NULL, watch, fd);
    return call->thread != NULL && take_rules(call);
}

void filtering_begin_with_same_rules(struct call *call, struct thread *thread, struct watch watch,
                                     int fd) {
    begin_for_application(call, thread, watch, fd);
    use_rules_of_thread(call);
}

bool filtering_begin_for_held(struct call *call, enum write_mode write_mode, struct thread *guest) {
    call->watch = (struct watch){0};
    call->thread = own_thread ?: guest;
    call->writing = (struct writing){.write_mode = write_mode, .fd = -1};
    call->is_confirmed = true;
    filtering_set_caller(call, NULL);
    return take_rules(call);
}

void filtering_dismiss_guest(struct thread *guest) {
    if (guest->rules != NULL) {
        active_rules_unref(guest->rules);
        workspace_free(&guest->author.workspace);
        *guest = (struct thread){0};
    }
}

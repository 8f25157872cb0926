#include "streams/call.h"

#include "base/clock.h"
#include "libc/stack.h"
#include "streams/process.h"

#include <sys/single_threaded.h>

// A piece of a line, or a line through a FILE, costs less than the fstat that would confirm its
// descriptor, so a flood of them is checked only this often in each tick of the clock.
enum {
    CHECKS_PER_TICK = 16
};

static size_t pass(void *context, struct text input) {
    struct call *call = context;
    return output_input(&call->output, input);
}

static bool emit(void *context, struct text text) {
    struct call *call = context;
    return output_held(&call->output, text);
}

static bool send(void *context, const struct destination *to, const struct message *message) {
    return sinks_send(process.sinks, to, message, context);
}

// Routed text takes its turn after what this call has already let through.
static int write_stream(void *context, enum stream stream, struct text bytes) {
    struct call *call = context;
    if (call != NULL && call->output.fd == stream_descriptor(stream)) {
        call->engine.stopped |= !output_held(&call->output, bytes);
        return 0;
    }
    if (call != NULL) {
        output_backlog(&call->output);
    }
    return output_routed(stream, bytes);
}

static void warn(void *context, struct text line) {
    struct call *call = context;
    if (call != NULL) {
        output_backlog(&call->output);
    }
    output_warning(line);
}

static struct stamp stamp(void *context) {
    const struct call *call = context;
    return (struct stamp){clock_wall_ms(), process.pid, call->output.channel->thread->tid};
}

static int64_t monotonic_ms(void *context) {
    (void)context;
    return clock_monotonic_ms();
}

static const struct caller *caller(void *context) {
    struct call *call = context;
    if (!call->caller_known) {
        call->caller = stack_caller();
        call->caller_known = true;
    }
    return call->caller;
}

bool call_confirm_target(struct call *call) {
    if (!call->confirmed) {
        call->confirmed = kernel_refers_to(call->output.fd, call->output.channel->target);
    }
    if (!call->confirmed) {
        watch_doubt(call->output.fd);
    }
    return call->confirmed;
}

bool call_spot_check_target(struct call *call) {
    struct thread *thread = call->output.channel->thread;
    if (!call->confirmed) {
        const int64_t tick = clock_coarse_ms();
        thread->checks_this_tick = tick == thread->checks_tick_ms ? thread->checks_this_tick : 0;
        thread->checks_tick_ms = tick;
        if (thread->checks_this_tick == CHECKS_PER_TICK) {
            return true;
        }
        thread->checks_this_tick++;
    }
    return call_confirm_target(call);
}

static bool confirm(void *context) {
    struct call *call = context;
    return call->output.through_file ? call_spot_check_target(call) : call_confirm_target(call);
}

static const struct engine_host STREAM_HOST = {
    .pass = pass,
    .emit = emit,
    .send = send,
    .warn = warn,
    .stamp = stamp,
    .monotonic_ms = monotonic_ms,
    .caller = caller,
    .confirm = confirm,
};

const struct sinks_host STREAM_SINKS = {.write_stream = write_stream, .warn = warn};

void call_begin(struct call *call, struct channel *channel, enum manner manner) {
    call->engine = (struct engine){
        .rules = process.rules,
        .workspace = &channel->thread->workspace,
        .lane = &channel->lane,
        .host = &STREAM_HOST,
        .context = call,
        .release_early = manner == BY_APPLICATION && __libc_single_threaded,
    };
    call->output = (struct output){.channel = channel, .manner = manner, .fd = channel->fd};
    // Only the application's own call has the printing code on its stack.
    call->caller = channel->tail_caller;
    call->caller_known = manner != BY_APPLICATION;
    call->confirmed = false;
}

size_t call_feed(struct call *call, struct text input) {
    struct channel *channel = call->output.channel;
    struct thread *thread = channel->thread;
    atomic_store_explicit(&thread->feeds, thread->feeds + 1, memory_order_relaxed);
    const size_t done = engine_feed(&call->engine, input);
    channel->idle_ms = 0;
    if (lane_unfinished_length(&channel->lane) <= done) {
        channel->unfinished_ms = 0;
    }
    if (channel->lane.held.length == 0) {
        channel->flushed = 0;
    }
    return done;
}

void call_end_held_text(struct call *call, enum ending ending) {
    struct channel *channel = call->output.channel;
    if (ending == FINISH) {
        engine_finish(&call->engine);
    } else if (ending == RELEASE) {
        engine_release(&call->engine);
    } else if (ending == CUT_BLOCK) {
        engine_cut_block(&call->engine);
    }
    if (channel->lane.held.length == 0) {
        channel->flushed = 0;
    }
    output_backlog(&call->output);
}

static void feed_parked(struct call *call) {
    struct channel *channel = call->output.channel;
    struct buffer parked = {0};
    channel_unpark(channel, &parked);
    const struct text text = buffer_text(&parked);
    const size_t done = engine_feed(&call->engine, text);
    if (done < text.length) {
        output_held(&call->output, text_from(text, done));
    }
    buffer_free(&parked);
}

int channel_settle(struct channel *channel, enum ending ending, enum manner manner) {
    struct call call;
    call_begin(&call, channel, manner);
    call.output.fd = output_find_target(channel);
    call.confirmed = true;
    if ((ending == FINISH || ending == RELEASE) && channel_parked_is_flushed(channel)) {
        feed_parked(&call);
    }
    call_end_held_text(&call, ending);
    return call.output.error;
}

__attribute__((noinline)) static void rebind(struct channel *channel, int fd, struct watch watch) {
    const struct file_id target = outlet_file(watch.outlet);
    if (channel->outlet != NULL && !file_id_equals(channel->target, target)) {
        if (channel_has_flushed_text(channel)) {
            channel_settle(channel, FINISH, AT_BARRIER);
            buffer_trim(&channel->backlog);
        }
        channel->lane.mode = LANE_JUDGING;
    }
    channel->fd = fd;
    channel->outlet = watch.outlet;
    channel->target = target;
    channel->lane.stream = watch.stream;
}

void channel_bind(struct channel *channel, int fd, struct watch watch) {
    if (channel->fd != fd || channel->outlet != watch.outlet ||
        channel->lane.stream != watch.stream ||
        !file_id_equals(channel->target, outlet_file(watch.outlet))) {
        rebind(channel, fd, watch);
    }
}

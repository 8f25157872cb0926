#include "streams/timer.h"

#include "base/clock.h"
#include "base/futex.h"
#include "base/signals.h"
#include "libc/stack.h"
#include "streams/call.h"
#include "streams/crash.h"
#include "streams/process.h"
#include "streams/visit.h"

#include <sched.h>

enum {
    TICKS_PER_HOLD = 5,
    LONGEST_TICK_MS = 20,
    // While others keep printing, a thread in mid-line has more likely lost the processor than
    // printed a prompt.
    BUSY_HOLD_MS = 950,
    LINGER_MS = 100,
    DISMISSAL_PATIENCE_MS = 200,
};

static _Atomic bool running;
static _Atomic bool requested;
static _Atomic uint32_t dismissed;
static _Atomic pid_t timer_tid;

// Time is counted in ticks, so a process that was stopped or throttled does not seem to be quiet.
struct tick {
    int elapsed_ms;
    int quiet_ms;
};

static int add_capped(int milliseconds, int more) {
    return milliseconds < INT32_MAX - more ? milliseconds + more : milliseconds;
}

static enum ending ending_due(const struct channel *channel, struct tick tick) {
    const int hold_ms = process.rules->hold_ms;
    const int longest_ms = hold_ms > BUSY_HOLD_MS ? hold_ms : BUSY_HOLD_MS;
    if (channel_parked_is_flushed(channel)) {
        // Its own thread never flushed it, so it is no prompt, and there is no hurry.
        if (channel->idle_ms >= longest_ms) {
            return RELEASE;
        }
    } else if (lane_unfinished_length(&channel->lane) > 0) {
        // The channel's own idleness rules out text that came after the quiet was measured.
        const bool is_quiet = tick.quiet_ms >= hold_ms && channel->idle_ms >= hold_ms;
        if (is_quiet || channel->unfinished_ms >= longest_ms) {
            return RELEASE;
        }
    }
    const bool block_is_idle = channel->idle_ms > BLOCK_IDLE_MS + tick.elapsed_ms;
    return block_is_idle && lane_has_block(&channel->lane) ? CUT_BLOCK : DRAIN;
}

static bool is_waiting(const struct channel *channel) {
    return !channel->backlog_failed &&
           (channel_parked_is_flushed(channel) || channel_has_flushed_text(channel));
}

static bool attend_to_channel(struct channel *channel, struct tick tick) {
    if (!is_waiting(channel)) {
        return false;
    }
    channel->unfinished_ms = add_capped(channel->unfinished_ms, tick.elapsed_ms);
    channel->idle_ms = add_capped(channel->idle_ms, tick.elapsed_ms);
    const enum ending ending = ending_due(channel, tick);
    if ((ending != DRAIN || channel->backlog.length > 0) && kernel_wait_writable(channel->fd, 0)) {
        channel_settle(channel, ending, IN_BACKGROUND);
    }
    return is_waiting(channel);
}

// True if any text is still waiting.
static bool attend(struct tick tick) {
    bool waiting = false;
    for (struct thread *thread = threads_first(); thread != NULL; thread = thread->next) {
        if (!thread->holds_text) {
            continue;
        }
        if (!lock_try(&thread->lock)) {
            waiting = true;
            continue;
        }
        for (struct channel *channel = thread->channels; channel != NULL; channel = channel->next) {
            waiting |= attend_to_channel(channel, tick);
        }
        thread_review(thread);
        lock_give(&thread->lock);
    }
    return waiting;
}

static uint32_t total_feeds(void) {
    uint32_t feeds = 0;
    for (const struct thread *thread = threads_first(); thread != NULL; thread = thread->next) {
        feeds += thread->feeds;
    }
    return feeds;
}

// A request that came just before `running` was cleared has started no other thread.
static bool try_to_stop(void) {
    running = false;
    return !requested || atomic_exchange(&running, true);
}

static int tick_length_ms(void) {
    const int length = process.rules->hold_ms / TICKS_PER_HOLD;
    return length < 1 ? 1 : (length > LONGEST_TICK_MS ? LONGEST_TICK_MS : length);
}

static void *run_timer(void *unused) {
    visit_in_background(true);
    timer_tid = gettid();
    pthread_setname_np(pthread_self(), "quiet-timer");
    const int length_ms = tick_length_ms();
    struct tick tick = {0};
    uint32_t feeds = total_feeds();
    int unneeded_ms = 0;
    for (;;) {
        const int64_t before = clock_monotonic_ms();
        futex_wait(&dismissed, 0, length_ms);
        const int64_t slept = clock_monotonic_ms() - before;
        tick.elapsed_ms = slept < length_ms + 1 ? (int)slept : length_ms + 1;

        const bool was_requested = atomic_exchange(&requested, false);
        const uint32_t earlier_feeds = feeds;
        feeds = total_feeds();
        tick.quiet_ms = feeds == earlier_feeds ? add_capped(tick.quiet_ms, tick.elapsed_ms) : 0;
        const bool waiting = attend(tick);
        unneeded_ms = waiting || was_requested ? 0 : unneeded_ms + tick.elapsed_ms;
        const bool may_stop = dismissed ? !waiting : unneeded_ms >= LINGER_MS;
        if (may_stop && try_to_stop()) {
            // If it is the last thread to end, it runs the host's exit handlers.
            visit_in_background(false);
            return unused;
        }
        dismissed = 0;
    }
}

// pthread_create allocates, which could deadlock in a handler or inside the host's allocator.
static bool may_create_thread(void) {
    const struct stack_context context = stack_context();
    return !context.in_signal_handler && !context.in_allocator && !process_is_borrowed();
}

static bool create_thread(void) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_t thread;
    const bool created = pthread_create(&thread, &attributes, run_timer, NULL) == 0;
    pthread_attr_destroy(&attributes);
    return created;
}

__attribute__((noinline)) static bool start(void) {
    if (!may_create_thread()) {
        return false;
    }
    // The new thread inherits the mask, so it never takes a signal that is meant for the host.
    sigset_t previous;
    signals_block_all(&previous);
    bool started = true;
    if (!atomic_exchange(&running, true)) {
        timer_tid = 0;
        dismissed = 0;
        crash_arm();
        started = create_thread();
        if (!started) {
            running = false;
        }
    }
    signals_restore(&previous);
    return started;
}

bool timer_request(void) {
    if (!requested) {
        requested = true;
    }
    return running || start();
}

bool timer_is_running(void) {
    return running;
}

static bool thread_exists(void) {
    return timer_tid != 0 && tgkill(process.pid, timer_tid, 0) == 0;
}

void timer_dismiss(void) {
    if (!running && timer_tid == 0) {
        return;
    }
    const int64_t deadline = clock_monotonic_ms() + DISMISSAL_PATIENCE_MS;
    dismissed = 1;
    futex_wake(&dismissed);
    // Only the kernel knows when the thread no longer counts as one of the process's.
    while ((running ? dismissed != 0 : thread_exists()) && clock_monotonic_ms() < deadline) {
        sched_yield();
    }
    if (!running) {
        timer_tid = 0;
    }
}

void timer_after_fork(void) {
    running = false;
    timer_tid = 0;
}

#include "output/timer.h"

#include "base/clock.h"
#include "base/futex.h"
#include "base/signals.h"
#include "output/context.h"
#include "process/process.h"

#include <link.h>
#include <sched.h>

enum {
    STACK_BYTES = 256 * 1024,
    LINGER_MS = 100,
    STOP_TIMEOUT_MS = 2000,
};

enum stop_request {
    KEEP_RUNNING,
    STOP_IF_IDLE,
    STOP
};

static _Atomic bool running;
static _Atomic bool requested;
static _Atomic uint32_t stop_request;
static _Atomic pid_t timer_tid;
static size_t stack_bytes = STACK_BYTES;

static int add_thread_local_bytes(struct dl_phdr_info *object, size_t size_of_info, void *unused) {
    (void)size_of_info;
    (void)unused;
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        if (object->dlpi_phdr[i].p_type == PT_TLS) {
            stack_bytes += object->dlpi_phdr[i].p_memsz + object->dlpi_phdr[i].p_align;
        }
    }
    return 0;
}

// glibc takes every thread's thread-local variables out of its stack.
void timer_prepare(void) {
    dl_iterate_phdr(add_thread_local_bytes, NULL);
}

struct timer {
    struct thread thread; // a temporary one, as the timer prints nothing of its own
    int hold_ms;
    int quiet_ms;
    uint32_t uses;
};

static void measure_quiet(struct timer *timer, int elapsed_ms) {
    uint32_t uses = 0;
    for (size_t i = 0; i < MAX_WATCHED_FILES; i++) {
        uses += output_files[i].uses;
    }
    policy_add_tick(&timer->quiet_ms, elapsed_ms, timer->hold_ms);
    timer->quiet_ms = uses == timer->uses ? timer->quiet_ms : 0;
    timer->uses = uses;
}

// True if any text is still waiting.
static bool tick(struct timer *timer, int elapsed_ms) {
    struct guard guard;
    struct context context;
    guard_enter(&guard);
    const bool can_filter = context_begin_for_held(&context, &guard, WAIT_NEVER, &timer->thread);
    bool is_waiting = !can_filter;
    timer->hold_ms = can_filter ? context_rules(&context)->hold_ms : timer->hold_ms;
    measure_quiet(timer, elapsed_ms);
    for (size_t i = 0; can_filter && i < MAX_WATCHED_FILES; i++) {
        if (!output_files[i].queue.holds_text) {
            continue;
        }
        if (context_lock_queue(&context, &output_files[i])) {
            context.queue_call.error = 0;
            is_waiting |= queue_tick(&context.queue_call, elapsed_ms, timer->quiet_ms);
            context_unlock_queue(&context);
        } else {
            is_waiting = true;
        }
    }
    guard_leave(&guard);
    return is_waiting;
}

// A request that came just before `running` was cleared has started no other thread.
static bool try_to_stop(void) {
    running = false;
    return !requested || stop_request == STOP || atomic_exchange(&running, true);
}

static void *run_timer(void *unused) {
    timer_tid = gettid();
    pthread_setname_np(pthread_self(), "quiet-timer");
    struct timer timer = {0};
    for (int unneeded_ms = 0;;) {
        const int64_t before_ms = clock_monotonic_ms();
        futex_wait(&stop_request, KEEP_RUNNING, policy_tick_ms(timer.hold_ms));
        const int elapsed_ms = (int)(clock_monotonic_ms() - before_ms);
        uint32_t asked = stop_request;
        const bool was_requested = atomic_exchange(&requested, false);
        const bool is_waiting = tick(&timer, elapsed_ms);
        unneeded_ms = is_waiting || was_requested ? 0 : unneeded_ms + elapsed_ms;
        const bool is_done = asked == STOP_IF_IDLE ? !is_waiting : unneeded_ms >= LINGER_MS;
        if ((asked == STOP || is_done) && try_to_stop()) {
            thread_free_temporary(&timer.thread);
            return unused;
        }
        if (asked == STOP_IF_IDLE) {
            atomic_compare_exchange_strong(&stop_request, &asked, KEEP_RUNNING);
        }
    }
}

// pthread_create allocates, which could deadlock in a handler or inside the application's
// allocator.
static bool may_create_thread(void) {
    return stack_allows_allocation() && !in_vfork_child();
}

static bool create_thread(void) {
    process_note_timer_thread();
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&attributes, stack_bytes);
    pthread_t thread;
    const bool created = pthread_create(&thread, &attributes, run_timer, NULL) == 0;
    pthread_attr_destroy(&attributes);
    return created;
}

__attribute__((noinline)) static bool start(void) {
    if (!may_create_thread()) {
        return false;
    }
    // The new thread inherits the mask, so it never takes a signal that is meant for the
    // application.
    sigset_t previous;
    signals_block_all(&previous);
    bool started = true;
    if (!atomic_exchange(&running, true)) {
        timer_tid = 0;
        stop_request = KEEP_RUNNING;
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

// Only the kernel knows when the thread no longer counts as one of the process's.
static bool is_stopping(void) {
    return running ? stop_request != KEEP_RUNNING
                   : timer_tid != 0 && kernel_syscall(SYS_tgkill, process.pid, timer_tid, 0) == 0;
}

// If the timer is the last thread to end, it runs the application's exit handlers.
static void stop(enum stop_request how) {
    if ((!running && timer_tid == 0) || in_vfork_child() || gettid() == timer_tid) {
        return;
    }
    const int saved_errno = errno;
    const int64_t deadline_ms = clock_monotonic_ms() + STOP_TIMEOUT_MS;
    stop_request = how;
    futex_wake(&stop_request);
    while (is_stopping() && clock_monotonic_ms() < deadline_ms) {
        sched_yield();
    }
    if (!running) {
        timer_tid = 0;
    }
    errno = saved_errno;
}

void timer_stop(void) {
    stop(STOP);
}

void timer_stop_if_idle(void) {
    stop(STOP_IF_IDLE);
}

void timer_after_fork(void) {
    running = false;
    timer_tid = 0;
}

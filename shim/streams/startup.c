#include "streams/startup.h"

#include "base/environment.h"
#include "base/large_stack.h"
#include "base/memory.h"
#include "libc/real.h"
#include "streams/barriers.h"
#include "streams/call.h"
#include "streams/process.h"
#include "streams/timer.h"
#include "watch/current.h"
#include "watch/inherit.h"
#include "watch/sources.h"

#include <pthread.h>

// With no object named, these handlers are not run or removed along with the shim's destructors.
int __cxa_atexit(void (*handler)(void *), void *argument, void *object);
int __cxa_at_quick_exit(void (*handler)(void *), void *object);

_Atomic bool startup_is_done;
static _Atomic bool startup_has_begun;

static void start(void *unused) {
    (void)unused;
    process.pid = getpid();
    current_rules_start(&STREAM_SINKS);
    if (sources_start() && threads_start(barrier_thread_end)) {
        const struct rules_in_use *used = current_rules_take();
        process.rules = used->rules;
        process.sinks = used->sinks;
        struct file_id log;
        watch_start(inherit_log(&log) ? &log : NULL);
    }
}

static void at_exit(void *unused) {
    (void)unused;
    barrier_exit(true);
}

static void at_quick_exit_handler(void *unused) {
    (void)unused;
    barrier_exit(false);
}

void startup_in_child(void) {
    if (process.rules == NULL) {
        return;
    }
    const int hosts_errno = errno;
    process.pid = getpid();
    memory_after_fork();
    files_after_fork();
    sources_after_fork();
    watch_after_fork();
    threads_after_fork();
    timer_after_fork();
    barriers_after_fork();
    errno = hosts_errno;
}

// Registered first, so they run after those of the application and of every library. The first
// few registrations need no memory from malloc.
static void register_handlers(void) {
    if (process.rules != NULL) {
        __cxa_atexit(at_exit, NULL, NULL);
        __cxa_at_quick_exit(at_quick_exit_handler, NULL);
        pthread_atfork(barrier_alone, NULL, startup_in_child);
    }
}

static void start_once(bool on_own_stack) {
    if (atomic_exchange(&startup_has_begun, true)) {
        return;
    }
    const int hosts_errno = errno;
    real();
    if (on_own_stack) {
        large_stack_call(start, NULL);
    } else {
        start(NULL);
    }
    register_handlers();
    startup_is_done = true;
    errno = hosts_errno;
}

// A hook may be reached on any stack, and even before libc has found the environment.
bool startup_from_hook(void) {
    if (environ != NULL) {
        start_once(true);
    }
    return startup_is_done;
}

__attribute__((constructor)) static void construct(void) {
    start_once(false);
}

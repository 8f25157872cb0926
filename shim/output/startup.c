#include "output/startup.h"

#include "base/futex.h"
#include "base/large_stack.h"
#include "base/memory.h"
#include "exec/inherit.h"
#include "libc/real.h"
#include "output/barrier.h"
#include "output/finish.h"
#include "output/flush.h"
#include "output/forwarded.h"
#include "output/report.h"
#include "output/sandbox.h"
#include "output/segments.h"
#include "output/signals.h"
#include "output/timer.h"
#include "process/process.h"
#include "rules/current.h"
#include "rules/sources.h"
#include "service/inputs.h"

// With no object named, this handler is not run or removed along with the shim's destructors. Like
// that of on_exit, it is given the status.
int __cxa_at_quick_exit(void (*handler)(void *unused, int status), void *object);

enum {
    WARNING_TIMEOUT_MS = 500,
    STARTUP_TIMEOUT_MS = 10000,
};

_Atomic bool startup_is_done;
static _Atomic bool startup_has_begun;

static bool take_over_stdio(void) {
    static const char WARNING[] = "quiet: this system does not let the library stand in for "
                                  "stdio's writes, so nothing is filtered; use quiet run --relay\n";
    const bool is_taken = flush_take_over_stdio() == 0;
    if (!is_taken && inherit_is_new_warning(text_of(WARNING))) {
        kernel_write_with_timeout(STDERR_FILENO, text_of(WARNING), WARNING_TIMEOUT_MS);
    }
    return is_taken;
}

static void find_log(void) {
    struct file_id log;
    const bool has_log = inherit_log(&log);
    struct active_rules *active = current_rules_ref();
    if (active != NULL) {
        // A launcher may read its children's lines before it prints any of its own.
        forwarded_note_rules(active->rules);
        if (has_log &&
            inherit_launched_log(&log, ruleset_leaves_callers_to_children(active->rules))) {
            forwarded_note_launcher();
        }
    }
    active_rules_unref(active);
    fd_table_start(has_log ? &log : NULL);
}

static void start(void *unused) {
    (void)unused;
    process_start(library_is_ahead_of_libc());
    rule_inputs.is_active = &process.is_active;
    sandbox_inherit();
    current_rules_start(&CONTEXT_SINKS_CALLBACKS);
    if (!library_is_second_copy() && sources_start() && threads_start(finish_thread) &&
        take_over_stdio()) {
        timer_prepare();
        process_set_active(true);
        find_log();
    }
}

// glibc lets a handler call exit again, and goes on with the handlers that are left.
static void at_exit(int status, void *unused) {
    (void)unused;
    const int final_status = finish_process(status, true);
    if (final_status != status) {
        exit(final_status);
    }
}

static void at_quick_exit_handler(void *unused, int status) {
    (void)unused;
    const int final_status = finish_process(status, false);
    if (final_status != status) {
        quick_exit(final_status);
    }
}

void startup_before_fork(void) {
    process_note_relatives();
    barrier_alone();
}

void startup_in_child(void) {
    if (!process.is_active) {
        return;
    }
    const int saved_errno = errno;
    const pid_t parents_tid = own_thread != NULL ? own_thread->author.tid : 0;
    process_after_fork();
    memory_after_fork();
    sources_after_fork();
    fd_table_after_fork();
    threads_after_fork();
    output_files_after_fork();
    segments_after_fork(own_thread != NULL ? &own_thread->author : NULL, parents_tid);
    timer_after_fork();
    barrier_after_fork();
    signals_after_fork();
    report_after_fork();
    errno = saved_errno;
}

// Registered first, so they run after those of the application and of every library. The first
// few registrations need no memory from malloc.
static void register_handlers(void) {
    if (process.is_active) {
        on_exit(at_exit, NULL);
        __cxa_at_quick_exit(at_quick_exit_handler, NULL);
        pthread_atfork(startup_before_fork, NULL, startup_in_child);
    }
}

static void start_once(bool on_own_stack) {
    if (atomic_exchange(&startup_has_begun, true)) {
        return;
    }
    const int saved_errno = errno;
    real();
    if (on_own_stack) {
        large_stack_call(start, NULL);
    } else {
        start(NULL);
    }
    register_handlers();
    startup_is_done = true;
    errno = saved_errno;
}

// A hook may be reached on any stack, and even before libc has found the environment.
bool startup_from_hook(void) {
    if (environ != NULL) {
        start_once(true);
    }
    return startup_is_done;
}

bool startup_await(void) {
    _Atomic uint32_t never_woken = 0;
    for (int waited_ms = 0;
         !startup_ensure() && startup_has_begun && waited_ms < STARTUP_TIMEOUT_MS; waited_ms++) {
        futex_wait(&never_woken, 0, 1);
    }
    return startup_is_done;
}

// A library that is merely opened changes nothing until it is asked to.
__attribute__((constructor)) static void construct(void) {
    if (library_is_ahead_of_libc()) {
        start_once(false);
    }
}

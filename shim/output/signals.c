#include "output/signals.h"

#include "base/large_stack.h"
#include "engine/notice.h"
#include "engine/replay.h"
#include "libc/real.h"
#include "output/barrier.h"
#include "output/guard.h"
#include "output/report.h"
#include "process/process.h"
#include "rules/current.h"
#include "sinks/host.h"

enum {
    CLASSIC_SIGNALS = 32,
    LONGEST_DEFERRAL_S = 1
};

// The signals that the shim handles. The others have no name here.
static const struct {
    char name[8];
    bool is_crash;
} FATAL[CLASSIC_SIGNALS] = {
    [SIGSEGV] = {"SIGSEGV", true},  [SIGBUS] = {"SIGBUS", true},    [SIGILL] = {"SIGILL", true},
    [SIGFPE] = {"SIGFPE", true},    [SIGABRT] = {"SIGABRT", true},  [SIGTRAP] = {"SIGTRAP", true},
    [SIGSYS] = {"SIGSYS", true},    [SIGTERM] = {"SIGTERM", false}, [SIGINT] = {"SIGINT", false},
    [SIGHUP] = {"SIGHUP", false},   [SIGQUIT] = {"SIGQUIT", false}, [SIGPIPE] = {"SIGPIPE", false},
    [SIGALRM] = {"SIGALRM", false}, [SIGUSR1] = {"SIGUSR1", false}, [SIGUSR2] = {"SIGUSR2", false},
    [SIGXCPU] = {"SIGXCPU", false}, [SIGXFSZ] = {"SIGXFSZ", false},
};

static _Atomic bool are_installed;
static _Atomic int dying_of;
static struct sigaction application_actions[CLASSIC_SIGNALS];

static bool is_crash(int signal) {
    return signal > 0 && signal < CLASSIC_SIGNALS && FATAL[signal].is_crash;
}

// Process 1 ignores a signal that the handler sends again, so it handles only faults that recur.
static bool is_handled(int signal) {
    if (signal <= 0 || signal >= CLASSIC_SIGNALS || FATAL[signal].name[0] == '\0') {
        return false;
    }
    return process.pid != 1 || (is_crash(signal) && signal != SIGTRAP && signal != SIGSYS);
}

// In mid-change a queue could lose the text that it is moving, so the interrupted call finishes
// first. In case it blocks, the kernel is asked to send the signal again.
static bool defer(int signal) {
    struct sigevent again = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = signal};
    const struct itimerspec soon = {.it_value.tv_sec = LONGEST_DEFERRAL_S};
    int timer = 0;
    return guard_is_entered() &&
           kernel_syscall(SYS_timer_create, CLOCK_MONOTONIC, &again, &timer) == 0 &&
           kernel_syscall(SYS_timer_settime, timer, 0, &soon, NULL) == 0 &&
           guard_defer_signal(signal);
}

static bool must_write_json(void) {
    struct active_rules *rules = current_rules_ref();
    const bool must = rules != NULL && rules->rules->writes_json;
    active_rules_unref(rules);
    return must;
}

// After a crash memory may be corrupt, so the rules are used only if plain text would do harm.
static void write_before_dying(void *argument) {
    const int signal = *(const int *)argument;
    if (guard_is_entered() || (is_crash(signal) && !must_write_json())) {
        barrier_dump();
    } else {
        barrier_run((struct barrier){on_any_descriptor(OF_ALL_THREADS), RELEASE, WAIT_BRIEFLY,
                                     .gives_up = true});
    }
    report_notices();
    host_queue_spill();
    report_signal(signal, FATAL[signal].name);
}

// The signal is sent again with its original details, and strikes as soon as this returns, so a
// core file shows the real place of the crash.
static void on_signal(int signal, siginfo_t *details, void *unused) {
    (void)unused;
    const int saved_errno = errno;
    if (!in_vfork_child()) {
        process_note_exiting();
        dying_of = signal;
        const bool has_work = output_files_hold_text() || notices_may_be_pending();
        if (!is_crash(signal) && has_work && defer(signal)) {
            errno = saved_errno;
            return;
        }
        if (!large_stack_call(write_before_dying, &signal)) {
            barrier_dump();
        }
    }
    real()->signal(signal, SIG_DFL);
    if (kernel_syscall(SYS_rt_tgsigqueueinfo, getpid(), gettid(), signal, details) != 0) {
        real()->raise(signal);
    }
    errno = saved_errno;
}

void signals_finish_dying(void) {
    const int signal = dying_of;
    if (signal != 0) {
        report_signal(signal, FATAL[signal].name);
        real()->signal(signal, SIG_DFL);
        real()->kill(getpid(), signal);
    }
}

static bool is_own(const struct sigaction *action) {
    return action->sa_sigaction == on_signal;
}

// Another thread may install its handler between the two calls, and then gets it back.
static void replace(int signal, const struct sigaction *current, const struct sigaction *next) {
    struct sigaction before;
    if (real()->sigaction(signal, next, &before) == 0 && before.sa_handler != current->sa_handler) {
        real()->sigaction(signal, &before, NULL);
    }
}

static void install_if_default(int signal) {
    struct sigaction own = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    sigfillset(&own.sa_mask);
    struct sigaction current;
    if (is_handled(signal) && real()->sigaction(signal, NULL, &current) == 0 &&
        current.sa_handler == SIG_DFL) {
        application_actions[signal] = current;
        replace(signal, &current, &own);
    }
}

void signals_install(void) {
    if (are_installed || process.is_sandboxed || in_vfork_child() ||
        atomic_exchange(&are_installed, true)) {
        return;
    }
    for (int signal = 1; signal < CLASSIC_SIGNALS; signal++) {
        install_if_default(signal);
    }
}

static bool has_reports(void) {
    return replay_is_pending() || notices_may_be_pending() || host_queue_is_in_use();
}

void signals_install_for_reports(void) {
    if (!are_installed && has_reports()) {
        signals_install();
    }
}

void signals_uninstall(void) {
    if (!atomic_exchange(&are_installed, false)) {
        return;
    }
    for (int signal = 1; signal < CLASSIC_SIGNALS; signal++) {
        struct sigaction current;
        if (real()->sigaction(signal, NULL, &current) == 0 && is_own(&current)) {
            replace(signal, &current, &application_actions[signal]);
        }
    }
}

void signals_note_handler(int signal, sighandler_t handler) {
    // A child of vfork has handlers of its own, and its parent's memory.
    if (signal <= 0 || signal >= NSIG || (process.pid != 0 && in_vfork_child())) {
        return;
    }
    guard_note_handler(signal, handler != SIG_DFL && handler != SIG_IGN && !is_crash(signal));
    if (are_installed && handler == SIG_DFL) {
        const int saved_errno = errno;
        install_if_default(signal);
        errno = saved_errno;
    }
}

void signals_hide_handler(int signal, struct sigaction *action) {
    if (is_own(action)) {
        *action = application_actions[signal];
    }
}

static bool is_ignored_by_default(int signal) {
    return signal == SIGCHLD || signal == SIGCONT || signal == SIGURG || signal == SIGWINCH;
}

// An application blocks a signal that it takes with sigwait or signalfd. A handler that raises
// its own signal has that blocked too, but dies of it on returning.
static bool is_awaited(int signal) {
    return (guard_application_mask() >> (signal - 1) & 1) != 0 && !stack_is_in_signal_handler();
}

// No handler of the shim's sees SIGKILL, SIGSTOP, or a signal whose handler the kernel has just
// reset, so text is released for those too.
bool signals_before_sending(int signal, enum recipient recipient) {
    if (signal == 0) {
        return false;
    }
    const int saved_errno = errno;
    const bool holds_text = output_files_hold_text();
    struct sigaction current;
    if (!(are_installed || holds_text) || is_ignored_by_default(signal) || in_vfork_child() ||
        real()->sigaction(signal, NULL, &current) != 0) {
        errno = saved_errno;
        return false;
    }
    const bool has_last_words =
        is_own(&current) ? holds_text || has_reports()
                         : current.sa_handler == SIG_DFL && (holds_text || is_crash(signal));
    // The mask of another thread is unknown, and a report must not tell of a death that never
    // comes.
    if (has_last_words && (recipient == TO_OTHER_THREAD ? has_reports() : is_awaited(signal))) {
        return false;
    }
    if (has_last_words) {
        barrier_abort();
        if (is_handled(signal)) {
            report_signal(signal, FATAL[signal].name);
        }
    }
    if (is_own(&current)) {
        replace(signal, &current, &application_actions[signal]);
    }
    return is_own(&current);
}

void signals_after_sending(int signal, bool was_uninstalled) {
    if (was_uninstalled) {
        signals_note_handler(signal, SIG_DFL);
    }
}

void signals_after_fork(void) {
    dying_of = 0;
}

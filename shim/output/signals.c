#include "output/signals.h"

#include "base/large_stack.h"
#include "libc/real.h"
#include "output/guard.h"
#include "output/sweep.h"
#include "process/process.h"
#include "sinks/host.h"

#include <sys/syscall.h>

static const int CRASHES[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGSYS};
static const int ENDINGS[] = {SIGTERM, SIGINT,  SIGHUP,  SIGQUIT, SIGPIPE,
                              SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ};

enum {
    CLASSIC_SIGNALS = 32,
    LONGEST_DELAY_S = 1
};

static _Atomic bool are_handled;
static struct sigaction application_actions[CLASSIC_SIGNALS];

static bool is_among(int signal, const int *signals, size_t count) {
    bool found = false;
    for (size_t i = 0; i < count; i++) {
        found |= signals[i] == signal;
    }
    return found;
}

static bool is_crash(int signal) {
    return is_among(signal, CRASHES, sizeof CRASHES / sizeof *CRASHES);
}

// Process 1 does not die of a signal that it has no handler for.
static bool is_ending(int signal) {
    return is_among(signal, ENDINGS, sizeof ENDINGS / sizeof *ENDINGS) && process.pid != 1;
}

// In mid-change a queue could lose the text that it is moving, so the interrupted call finishes
// first. In case it blocks, the kernel is asked to send the signal again.
static bool put_off(int signal) {
    struct sigevent again = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = signal};
    const struct itimerspec soon = {.it_value.tv_sec = LONGEST_DELAY_S};
    int timer = 0;
    return call_is_under_way() && syscall(SYS_timer_create, CLOCK_MONOTONIC, &again, &timer) == 0 &&
           syscall(SYS_timer_settime, timer, 0, &soon, NULL) == 0 && call_put_off_signal(signal);
}

static void release_all(void *unused) {
    (void)unused;
    sweep_queues((struct sweep){on_any_descriptor(OF_ALL_THREADS), RELEASE,
                                .write_mode = WHILE_ENDING, .gives_up = true});
    sweep_notices(false);
}

// The signal is sent again with its original details, and strikes as soon as this returns, so a
// core file shows the real place of the crash.
static void on_signal(int signal, siginfo_t *details, void *context) {
    (void)context;
    const int saved_errno = errno;
    if (!in_vfork_child()) {
        process.is_exiting = true;
        if (!is_crash(signal) && output_files_hold_text() && put_off(signal)) {
            errno = saved_errno;
            return;
        }
        if (is_crash(signal) || call_is_under_way() || !large_stack_call(release_all, NULL)) {
            sweep_unfiltered();
        }
        host_queue_spill();
    }
    real()->signal(signal, SIG_DFL);
    if (syscall(SYS_rt_tgsigqueueinfo, getpid(), gettid(), signal, details) != 0) {
        real()->raise(signal);
    }
    errno = saved_errno;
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

static void handle_if_default(int signal) {
    struct sigaction own = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    sigfillset(&own.sa_mask);
    struct sigaction current;
    if ((is_crash(signal) || is_ending(signal)) && real()->sigaction(signal, NULL, &current) == 0 &&
        current.sa_handler == SIG_DFL) {
        application_actions[signal] = current;
        replace(signal, &current, &own);
    }
}

void signals_handle(void) {
    if (are_handled || process.is_sandboxed || in_vfork_child() ||
        atomic_exchange(&are_handled, true)) {
        return;
    }
    for (int signal = 1; signal < CLASSIC_SIGNALS; signal++) {
        handle_if_default(signal);
    }
}

void signals_let_go(void) {
    if (!atomic_exchange(&are_handled, false)) {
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
    if (are_handled && handler == SIG_DFL && !in_vfork_child()) {
        const int saved_errno = errno;
        handle_if_default(signal);
        errno = saved_errno;
    }
}

void signals_hide(int signal, struct sigaction *action) {
    if (is_own(action)) {
        *action = application_actions[signal];
    }
}

// The ways out that run no exit handler, and the host's view of its crash signals.
#include "hooks/export.h"
#include "streams/barriers.h"
#include "streams/crash.h"
#include "streams/timer.h"

void _exit(int status) {
    barrier_exit(false);
    real()->_exit(status);
    __builtin_unreachable();
}

void _Exit(int status) {
    barrier_exit(false);
    real()->_exit(status);
    __builtin_unreachable();
}

void abort(void) {
    barrier_abort();
    real()->abort();
    __builtin_unreachable();
}

void __assert_fail(const char *claim, const char *file, unsigned line, const char *function) {
    barrier_abort();
    real()->__assert_fail(claim, file, line, function);
    __builtin_unreachable();
}

void __assert_perror_fail(int error, const char *file, unsigned line, const char *function) {
    barrier_abort();
    real()->__assert_perror_fail(error, file, line, function);
    __builtin_unreachable();
}

static bool would_end_or_stop_process(int signal) {
    struct sigaction current;
    return signal != SIGCHLD && signal != SIGCONT && signal != SIGURG && signal != SIGWINCH &&
           real()->sigaction(signal, NULL, &current) == 0 && current.sa_handler == SIG_DFL;
}

// A host's own handler often ends by restoring the default action and raising its signal again.
int raise(int signal) {
    if (timer_is_running() && signal != 0 && would_end_or_stop_process(signal)) {
        barrier_abort();
    }
    return real()->raise(signal);
}

int sigaction(int signal, const struct sigaction *wanted, struct sigaction *before) {
    const sighandler_t handler = wanted != NULL ? wanted->sa_handler : SIG_IGN;
    const int result = real()->sigaction(signal, wanted, before);
    if (result == 0 && before != NULL && crash_is_own_handler(before->sa_handler)) {
        *before = (struct sigaction){.sa_handler = SIG_DFL};
    }
    crash_note_handler(signal, handler);
    return result;
}

sighandler_t signal(int signal, sighandler_t handler) {
    const sighandler_t before = real()->signal(signal, handler);
    crash_note_handler(signal, handler);
    return crash_is_own_handler(before) ? SIG_DFL : before;
}

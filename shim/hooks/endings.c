// The ways out that run no exit handler.
#include "hooks/export.h"
#include "output/barrier.h"
#include "output/finish.h"
#include "output/write.h"

void _exit(int status) {
    real()->_exit(finish_process(status, false));
    __builtin_unreachable();
}

void _Exit(int status) {
    real()->_exit(finish_process(status, false));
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
    return signal > 0 && signal < NSIG && signal != SIGCHLD && signal != SIGCONT &&
           signal != SIGURG && signal != SIGWINCH &&
           real()->sigaction(signal, NULL, &current) == 0 && current.sa_handler == SIG_DFL;
}

// No handler of the shim's sees SIGKILL, or a signal whose handler the kernel has just reset.
int raise(int signal) {
    if (output_files_hold_text() && would_end_or_stop_process(signal)) {
        barrier_abort();
    }
    return real()->raise(signal);
}

int kill(pid_t target, int signal) {
    if (output_files_hold_text() && (target == 0 || target == getpid()) &&
        would_end_or_stop_process(signal)) {
        barrier_abort();
    }
    return real()->kill(target, signal);
}

// The ways out that run no exit handler, among them signals that the process sends itself.
#include "hooks/export.h"
#include "output/barrier.h"
#include "output/finish.h"
#include "output/report.h"
#include "output/signals.h"

void _exit(int status) {
    real()->_exit(finish_process(status, false));
    __builtin_unreachable();
}

void _Exit(int status) SAME_AS(_exit);

void abort(void) {
    barrier_abort();
    report_signal(SIGABRT, "SIGABRT");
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

int raise(int signal) {
    const bool was_uninstalled = signals_before_sending(signal, TO_PROCESS_OR_SELF);
    const int result = real()->raise(signal);
    signals_after_sending(signal, was_uninstalled);
    return result;
}

int gsignal(int signal) SAME_AS(raise);

int kill(pid_t target, int signal) {
    const bool is_for_self = target == 0 || target == (target > 0 ? getpid() : -getpgrp());
    const bool was_uninstalled = is_for_self && signals_before_sending(signal, TO_PROCESS_OR_SELF);
    const int result = real()->kill(target, signal);
    signals_after_sending(signal, was_uninstalled);
    return result;
}

int killpg(pid_t group, int signal) {
    if (group < 0) {
        errno = EINVAL;
        return -1;
    }
    return kill(-group, signal);
}

int sigqueue(pid_t target, int signal, union sigval value) {
    const bool was_uninstalled =
        target == getpid() && signals_before_sending(signal, TO_PROCESS_OR_SELF);
    const int result = real()->sigqueue(target, signal, value);
    signals_after_sending(signal, was_uninstalled);
    return result;
}

int tgkill(pid_t target, pid_t thread, int signal) {
    return (int)syscall(SYS_tgkill, target, thread, signal);
}

static enum recipient recipient_of(pthread_t thread) {
    return pthread_equal(thread, pthread_self()) ? TO_PROCESS_OR_SELF : TO_OTHER_THREAD;
}

// Programs from before glibc 2.34 get an older pthread_kill, which fails for a thread that has
// ended. They are left to it.
__asm__(".symver hook_pthread_kill, pthread_kill@GLIBC_2.34, remove");

int hook_pthread_kill(pthread_t thread, int signal) {
    const bool was_uninstalled = signals_before_sending(signal, recipient_of(thread));
    const int result = real()->pthread_kill(thread, signal);
    signals_after_sending(signal, was_uninstalled);
    return result;
}

int pthread_sigqueue(pthread_t thread, int signal, const union sigval value) {
    const bool was_uninstalled = signals_before_sending(signal, recipient_of(thread));
    const int result = real()->pthread_sigqueue(thread, signal, value);
    signals_after_sending(signal, was_uninstalled);
    return result;
}

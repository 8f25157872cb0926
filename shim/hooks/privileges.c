// prctl and syscall, through which a thread can give up privileges, confine itself or end.
#include "hooks/export.h"
#include "libc/symbols.h"
#include "output/barrier.h"
#include "output/finish.h"
#include "output/sandbox.h"
#include "output/signals.h"
#include "output/startup.h"
#include "process/pointers.h"
#include "process/process.h"

#include <linux/seccomp.h>

// What the headers of Linux 4.18 lack. The numbers are the same on every architecture.
enum {
    CLONE3 = 435,
    LANDLOCK_RESTRICT_SELF = 446,
};

// Libraries probe the kernel with a filter that is NULL.
static void prepare_for_filter(long address) {
    const struct sock_fprog *filter = pointer_at((uintptr_t)address);
    if (filter != NULL && startup_ensure() && process.is_active &&
        memory_can_be_read(filter, sizeof *filter) &&
        memory_can_be_read(filter->filter, filter->len * sizeof *filter->filter)) {
        sandbox_prepare(filter);
    }
}

static void prepare_for_strict_mode(void) {
    startup_ensure();
    sandbox_prepare(NULL);
}

static void prepare_for_prctl(int option, long mode, long address) {
    if (option == PR_SET_SECCOMP && (int)mode == SECCOMP_MODE_FILTER) {
        prepare_for_filter(address);
    } else if (option == PR_SET_SECCOMP && (int)mode == SECCOMP_MODE_STRICT) {
        prepare_for_strict_mode();
    } else if (option == PR_SET_KEEPCAPS || option == PR_SET_SECUREBITS ||
               option == PR_CAPBSET_DROP || option == PR_CAP_AMBIENT ||
               option == PR_SET_NO_NEW_PRIVS) {
        barrier_alone();
    }
}

static void prepare_for_system_call(long number, long words[6]) {
    switch (number) {
    case SYS_seccomp:
        if ((int)words[0] == SECCOMP_SET_MODE_FILTER) {
            prepare_for_filter(words[2]);
        } else if ((int)words[0] == SECCOMP_SET_MODE_STRICT && (int)words[1] == 0) {
            prepare_for_strict_mode();
        }
        break;
    case SYS_prctl:
        prepare_for_prctl((int)words[0], words[1], words[2]);
        break;
    case SYS_exit_group:
        words[0] = finish_process((int)words[0], false);
        break;
    case SYS_exit:
        finish_thread(NULL);
        break;
    case SYS_clone:
    case CLONE3:
        startup_before_fork();
        break;
    case SYS_setuid:
    case SYS_setgid:
    case SYS_setreuid:
    case SYS_setregid:
    case SYS_setresuid:
    case SYS_setresgid:
    case SYS_setgroups:
    case SYS_capset:
    case SYS_unshare:
    case SYS_setns:
    case LANDLOCK_RESTRICT_SELF:
        barrier_alone();
        break;
    default:
        break;
    }
}

// The signal that the system call sends to this process, or 0.
static int signal_to_self(long number, const long words[6]) {
    if ((number != SYS_kill && number != SYS_tgkill) || (pid_t)words[0] != getpid()) {
        return 0;
    }
    return (int)words[number == SYS_kill ? 1 : 2];
}

// Like libc, these two read the optional arguments whether or not there are any.
static void read_words(long *words, size_t count, va_list arguments) {
    for (size_t i = 0; i < count; i++) {
        words[i] = va_arg(arguments, long);
    }
}

int prctl(int option, ...) {
    long words[4];
    va_list arguments;
    va_start(arguments, option);
    read_words(words, 4, arguments);
    va_end(arguments);
    prepare_for_prctl(option, words[0], words[1]);
    return real()->prctl(option, words[0], words[1], words[2], words[3]);
}

long syscall(long number, ...) {
    long words[6];
    va_list arguments;
    va_start(arguments, number);
    read_words(words, 6, arguments);
    va_end(arguments);
    prepare_for_system_call(number, words);
    const int signal = signal_to_self(number, words);
    const bool is_for_other = signal != 0 && number == SYS_tgkill && (pid_t)words[1] != gettid();
    const bool was_uninstalled =
        signals_before_sending(signal, is_for_other ? TO_OTHER_THREAD : TO_PROCESS_OR_SELF);
    const long result =
        real()->syscall(number, words[0], words[1], words[2], words[3], words[4], words[5]);
    signals_after_sending(signal, was_uninstalled);
    return result;
}

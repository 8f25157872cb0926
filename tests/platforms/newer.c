#include "tests/platforms/newer.h"

#include <errno.h>
#include <signal.h>
#include <stddef.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    CLOSE_RANGE = 436
};

#define NAME_OF(error) [error] = #error

int gettid(void) {
    return (int)syscall(SYS_gettid);
}

int tgkill(int process, int thread, int signal) {
    return (int)syscall(SYS_tgkill, process, thread, signal);
}

int close_range(unsigned first, unsigned last, int flags) {
    return (int)syscall(CLOSE_RANGE, first, last, flags);
}

void closefrom(int lowest) {
    syscall(CLOSE_RANGE, lowest, ~0U, 0);
}

int execveat(int folder, const char *path, char *const words[], char *const variables[],
             int flags) {
    return (int)syscall(SYS_execveat, folder, path, words, variables, flags);
}

int _Fork(void) {
    return (int)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
}

const char *strerrorname_np(int error) {
    static const char *const names[256] = {
        [0] = "0",       NAME_OF(EAGAIN), NAME_OF(EBADF),  NAME_OF(EDOM),
        NAME_OF(EFAULT), NAME_OF(EFBIG),  NAME_OF(EINTR),  NAME_OF(EINVAL),
        NAME_OF(EIO),    NAME_OF(ENOENT), NAME_OF(ENOSPC), NAME_OF(ENOTTY),
        NAME_OF(EPIPE),  NAME_OF(ESPIPE), NAME_OF(EILSEQ), NAME_OF(ENOMEM)};
    return names[error];
}

const char *sigabbrev_np(int signal) {
    static const char *const names[NSIG] = {
        [SIGABRT] = "ABRT", [SIGBUS] = "BUS",   [SIGFPE] = "FPE",   [SIGILL] = "ILL",
        [SIGSEGV] = "SEGV", [SIGSYS] = "SYS",   [SIGTRAP] = "TRAP", [SIGTERM] = "TERM",
        [SIGINT] = "INT",   [SIGPIPE] = "PIPE", [SIGHUP] = "HUP",   [SIGQUIT] = "QUIT"};
    return names[signal];
}

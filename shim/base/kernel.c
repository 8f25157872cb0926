#include "base/kernel.h"

#include "base/signals.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdarg.h>
#include <stdlib.h>

enum {
    MAX_ARGUMENTS = 6,
    MAX_ERROR_NUMBER = 4095,
    STATUS_SIZE = 16 * 1024,
};

static inline long enter_kernel(long number, const long words[MAX_ARGUMENTS]) {
#if defined(__x86_64__)
    register long fourth __asm__("r10") = words[3];
    register long fifth __asm__("r8") = words[4];
    register long sixth __asm__("r9") = words[5];
    long result = number;
    __asm__ volatile("syscall"
                     : "+a"(result)
                     : "D"(words[0]), "S"(words[1]), "d"(words[2]), "r"(fourth), "r"(fifth),
                       "r"(sixth)
                     : "rcx", "r11", "memory");
#else
    register long call __asm__("x8") = number;
    register long returned __asm__("x0");
    __asm__ volatile("ldp x0, x1, [%2]; ldp x2, x3, [%2, 16]; ldp x4, x5, [%2, 32]; svc 0"
                     : "=&r"(returned)
                     : "r"(call), "r"(words)
                     : "x1", "x2", "x3", "x4", "x5", "memory");
    const long result = returned; // a call may overwrite a register variable
#endif
    if (result < 0 && result >= -MAX_ERROR_NUMBER) {
        errno = (int)-result;
        return -1;
    }
    return result;
}

// Like libc's, this reads six arguments however many were passed.
__attribute__((no_sanitize_address)) long kernel_syscall(long number, ...) {
    long words[MAX_ARGUMENTS];
    va_list arguments;
    va_start(arguments, number);
#pragma GCC unroll 6
    for (size_t i = 0; i < MAX_ARGUMENTS; i++) {
        words[i] = va_arg(arguments, long);
    }
    va_end(arguments);
    return enter_kernel(number, words);
}

bool kernel_refers_to(int fd, struct file_id file) {
    struct stat status;
    return fstat(fd, &status) == 0 && file_id_equals(file_id_of(&status), file);
}

int kernel_open(const char *path, int flags) {
    return (int)kernel_syscall(SYS_openat, AT_FDCWD, path, flags | O_CLOEXEC | O_NOCTTY, 0666);
}

void kernel_close(int fd) {
    kernel_syscall(SYS_close, fd);
}

int kernel_fcntl(int fd, int command, int argument) {
    return (int)kernel_syscall(SYS_fcntl, fd, command, argument);
}

ssize_t kernel_read(int fd, char *bytes, size_t size) {
    return kernel_syscall(SYS_read, fd, bytes, size);
}

// Every return after a system call is mispredicted, so this one is made where it can be inlined.
ssize_t kernel_write(int fd, struct text text) {
    return enter_kernel(SYS_write, (long[MAX_ARGUMENTS]){fd, (long)text.bytes, (long)text.length});
}

static void discard_pending(int signal) {
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, signal);
    const struct timespec no_wait = {0};
    kernel_syscall(SYS_rt_sigtimedwait, &only, NULL, &no_wait, _NSIG / 8);
}

ssize_t kernel_write_quietly(int fd, struct text text) {
    sigset_t raised_by_writes;
    sigemptyset(&raised_by_writes);
    sigaddset(&raised_by_writes, SIGPIPE);
    sigaddset(&raised_by_writes, SIGXFSZ);
    sigset_t previous;
    pthread_sigmask(SIG_BLOCK, &raised_by_writes, &previous);

    // A signal that was already waiting is the application's, and stays.
    sigset_t waiting;
    sigemptyset(&waiting);
    if (sigismember(&previous, SIGPIPE) || sigismember(&previous, SIGXFSZ)) {
        sigpending(&waiting);
    }
    const ssize_t written = kernel_write(fd, text);
    const int error = errno;
    if (written != (ssize_t)text.length) {
        const int raised = written < 0 && error == EFBIG ? SIGXFSZ : SIGPIPE;
        if (!sigismember(&waiting, raised)) {
            discard_pending(raised);
        }
    }
    signals_restore(&previous);
    errno = error;
    return written;
}

bool kernel_wait_writable(int fd, int milliseconds) {
    struct pollfd wanted = {.fd = fd, .events = POLLOUT};
    // The kernel counts this down, so interruptions do not lengthen the wait.
    struct timespec left = {milliseconds / 1000, (milliseconds % 1000) * 1000000L};
    long ready = 0;
    do {
        ready = kernel_syscall(SYS_ppoll, &wanted, 1, &left, NULL, 0);
    } while (ready < 0 && errno == EINTR);
    return ready != 0;
}

bool kernel_is_hung_up(int fd) {
    struct pollfd wanted = {.fd = fd};
    return kernel_syscall(SYS_ppoll, &wanted, 1, &(struct timespec){0}, NULL, 0) > 0;
}

// A pipe or socket that is writable may still block on more than PIPE_BUF bytes.
static size_t safe_step(int fd, size_t length) {
    struct stat status;
    if (length <= PIPE_BUF || (fstat(fd, &status) == 0 && S_ISREG(status.st_mode))) {
        return length;
    }
    return PIPE_BUF;
}

size_t kernel_write_with_timeout(int fd, struct text text, int timeout_ms) {
    const size_t step = safe_step(fd, text.length);
    size_t done = 0;
    while (done < text.length) {
        if (!kernel_wait_writable(fd, timeout_ms)) {
            errno = EAGAIN;
            break;
        }
        const size_t end = text.length - done < step ? text.length : done + step;
        const ssize_t written = kernel_write_quietly(fd, text_slice(text, done, end));
        if (written > 0) {
            done += (size_t)written;
        } else if (written == 0 || (errno != EINTR && errno != EAGAIN)) {
            break;
        }
    }
    return done;
}

// Linux counts filters from 5.9 on.
int kernel_seccomp_filter_count(const char *status_path) {
    static const char COUNT[] = "\nSeccomp_filters:\t";
    char status[STATUS_SIZE];
    const int file = kernel_open(status_path, O_RDONLY);
    if (file < 0) {
        return -1;
    }
    const ssize_t length = kernel_read(file, status, sizeof status - 1);
    kernel_close(file);
    status[length > 0 ? length : 0] = '\0';
    const char *count = strstr(status, COUNT);
    if (count != NULL) {
        return (int)strtol(count + strlen(COUNT), NULL, 10);
    }
    return strstr(status, "\nSeccomp:\t2\n") != NULL;
}

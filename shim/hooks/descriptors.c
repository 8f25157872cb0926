// Closing and copying descriptors.
#include "hooks/export.h"
#include "output/barrier.h"
#include "output/startup.h"

#include <errno.h>
#include <limits.h>

// The shim has to see the standard descriptors as they were inherited.
static void start_before_closing(unsigned first) {
    if (first <= STDERR_FILENO) {
        startup_ensure();
    }
}

static void prepare_to_replace(unsigned first, unsigned last) {
    start_before_closing(first);
    barrier_replace(first, last);
}

int close(int fd) {
    start_before_closing((unsigned)fd);
    const int held_error = barrier_close((unsigned)fd, (unsigned)fd);
    const int result = real()->close(fd);
    fd_note_closed((unsigned)fd, (unsigned)fd);
    if (result == 0 && held_error != 0) {
        errno = held_error;
        return -1;
    }
    return result;
}

// Old glibc has neither of these two, but a program that looks for them finds the hooks.
int close_range(unsigned first, unsigned last, int flags) {
    const bool closes = (flags & (int)CLOSE_RANGE_CLOEXEC) == 0;
    if (closes) {
        prepare_to_replace(first, last);
    }
    const int result = (int)kernel_syscall(SYS_close_range, first, last, flags);
    if (closes && result == 0) {
        fd_note_closed(first, last);
    }
    return result;
}

void closefrom(int lowest) {
    const unsigned first = lowest > 0 ? (unsigned)lowest : 0;
    prepare_to_replace(first, INT_MAX);
    if (real()->closefrom != NULL) {
        real()->closefrom(lowest);
    } else if (kernel_syscall(SYS_close_range, first, UINT_MAX, 0) != 0) {
        for (int fd = (int)first, end = getdtablesize(); fd < end; fd++) {
            kernel_close(fd);
        }
    }
    fd_note_closed(first, INT_MAX);
}

static int copied(int original, int copy) {
    if (copy >= 0) {
        fd_note_copied(original, copy);
    }
    return copy;
}

static int redirected(int original, int copy) {
    if (copy >= 0) {
        fd_note_copied(original, copy);
        fd_note_redirected(copy);
    }
    return copy;
}

int dup(int original) {
    return copied(original, real()->dup(original));
}

int dup2(int original, int copy) {
    if (original == copy) {
        return real()->dup2(original, copy);
    }
    prepare_to_replace((unsigned)copy, (unsigned)copy);
    return redirected(original, real()->dup2(original, copy));
}

int dup3(int original, int copy, int flags) {
    prepare_to_replace((unsigned)copy, (unsigned)copy);
    return redirected(original, real()->dup3(original, copy, flags));
}

// Like libc, this reads the optional argument whether or not there is one.
int fcntl(int fd, int command, ...) {
    va_list rest;
    va_start(rest, command);
    void *argument = va_arg(rest, void *);
    va_end(rest);
    // O_APPEND changes where text lands, and O_DIRECT whether the descriptor is watched.
    if (command == F_SETFL) {
        barrier_position(fd);
    }
    const int result = real()->fcntl64(fd, command, argument);
    if (command == F_SETFL) {
        fd_invalidate(fd);
    }
    return command == F_DUPFD || command == F_DUPFD_CLOEXEC ? copied(fd, result) : result;
}

int fcntl64(int fd, int command, ...) SAME_AS(fcntl);

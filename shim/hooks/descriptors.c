// Closing and copying descriptors, and the calls that reach one without passing the rules.
#include "hooks/export.h"
#include "streams/barriers.h"
#include "streams/position.h"
#include "streams/startup.h"

#include <errno.h>
#include <limits.h>

// The shim has to see the standard descriptors as they were inherited.
static int prepare_to_close(unsigned first, unsigned last) {
    if (first <= STDERR_FILENO) {
        startup_ensure();
    }
    return barrier_close(first, last);
}

int close(int fd) {
    const int held_error = prepare_to_close((unsigned)fd, (unsigned)fd);
    const int result = real()->close(fd);
    watch_note_closed((unsigned)fd, (unsigned)fd);
    if (result == 0 && held_error != 0) {
        errno = held_error;
        return -1;
    }
    return result;
}

int close_range(unsigned first, unsigned last, int flags) {
    if ((flags & (int)CLOSE_RANGE_CLOEXEC) != 0) {
        return real()->close_range(first, last, flags);
    }
    prepare_to_close(first, last);
    const int result = real()->close_range(first, last, flags);
    if (result == 0) {
        watch_note_closed(first, last);
    }
    return result;
}

void closefrom(int lowest) {
    const unsigned first = lowest > 0 ? (unsigned)lowest : 0;
    prepare_to_close(first, INT_MAX);
    real()->closefrom(lowest);
    watch_note_closed(first, INT_MAX);
}

static int copied(int original, int copy) {
    if (copy >= 0) {
        watch_note_copied(original, copy);
    }
    return copy;
}

static int redirected(int original, int copy) {
    if (copy >= 0) {
        watch_note_copied(original, copy);
        watch_note_redirected(copy);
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
    prepare_to_close((unsigned)copy, (unsigned)copy);
    return redirected(original, real()->dup2(original, copy));
}

int dup3(int original, int copy, int flags) {
    prepare_to_close((unsigned)copy, (unsigned)copy);
    return redirected(original, real()->dup3(original, copy, flags));
}

// Like libc, this reads the optional argument whether or not there is one.
static int control(int fd, int command, va_list arguments) {
    const int result = real()->fcntl64(fd, command, va_arg(arguments, void *));
    return command == F_DUPFD || command == F_DUPFD_CLOEXEC ? copied(fd, result) : result;
}

int fcntl(int fd, int command, ...) {
    va_list arguments;
    va_start(arguments, command);
    const int result = control(fd, command, arguments);
    va_end(arguments);
    return result;
}

int fcntl64(int fd, int command, ...) {
    va_list arguments;
    va_start(arguments, command);
    const int result = control(fd, command, arguments);
    va_end(arguments);
    return result;
}

static off64_t seek(int fd, off64_t offset, int whence) {
    const bool only_asks = offset == 0 && whence == SEEK_CUR;
    if (!only_asks) {
        barrier_bypass(fd);
    }
    const off64_t position = real()->lseek64(fd, offset, whence);
    return only_asks && position >= 0 ? position + (off64_t)position_flushed(fd) : position;
}

off_t lseek(int fd, off_t offset, int whence) {
    return seek(fd, offset, whence);
}

off64_t lseek64(int fd, off64_t offset, int whence) {
    return seek(fd, offset, whence);
}

int fsync(int fd) {
    barrier_bypass(fd);
    return real()->fsync(fd);
}

int fdatasync(int fd) {
    barrier_bypass(fd);
    return real()->fdatasync(fd);
}

ssize_t sendfile(int to, int from, off_t *offset, size_t length) {
    barrier_bypass(to);
    return real()->sendfile64(to, from, offset, length);
}

ssize_t sendfile64(int to, int from, off64_t *offset, size_t length) {
    barrier_bypass(to);
    return real()->sendfile64(to, from, offset, length);
}

ssize_t splice(int from, off64_t *from_offset, int to, off64_t *to_offset, size_t length,
               unsigned flags) {
    barrier_bypass(to);
    return real()->splice(from, from_offset, to, to_offset, length, flags);
}

ssize_t copy_file_range(int from, off64_t *from_offset, int to, off64_t *to_offset, size_t length,
                        unsigned flags) {
    barrier_bypass(to);
    return real()->copy_file_range(from, from_offset, to, to_offset, length, flags);
}

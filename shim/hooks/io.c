// Writing to and reading from descriptors.
#include "hooks/export.h"
#include "output/barrier.h"
#include "output/descriptor.h"
#include "output/forwarded.h"
#include "output/startup.h"

ssize_t write(int fd, const void *bytes, size_t length) {
    if (is_watched(fd)) {
        return descriptor_write(fd, (struct text){bytes, length}, RETURN_ADDRESS);
    }
    barrier_bypass(fd);
    return real()->write(fd, bytes, length);
}

ssize_t writev(int fd, const struct iovec *parts, int count) {
    if (is_watched(fd)) {
        return descriptor_writev(fd, parts, count, RETURN_ADDRESS);
    }
    barrier_bypass(fd);
    return real()->writev(fd, parts, count);
}

ssize_t read(int fd, void *out, size_t size) {
    barrier_read_bytes(fd, size);
    return forwarded_note_read(fd, out, real()->read(fd, out, size));
}

ssize_t __read_chk(int fd, void *out, size_t size, size_t capacity) {
    barrier_read_bytes(fd, size);
    return forwarded_note_read(fd, out, real()->__read_chk(fd, out, size, capacity));
}

// Old glibc has none, but a program that looks for it finds the hook.
int epoll_pwait2(int fd, struct epoll_event *events, int count, const struct timespec *timeout,
                 const sigset_t *mask) {
    if (real()->epoll_pwait2 == NULL) {
        errno = ENOSYS;
        return -1;
    }
    barrier_wait();
    return real()->epoll_pwait2(fd, events, count, timeout, mask);
}

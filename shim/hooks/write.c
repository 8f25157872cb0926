#include "hooks/export.h"
#include "output/barrier.h"
#include "output/descriptor.h"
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

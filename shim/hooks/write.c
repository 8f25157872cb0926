#include "hooks/export.h"
#include "output/descriptor.h"
#include "output/startup.h"

ssize_t write(int fd, const void *bytes, size_t length) {
    return is_watched(fd)
               ? descriptor_write(fd, (struct text){bytes, length}, __builtin_return_address(0))
               : real()->write(fd, bytes, length);
}

ssize_t writev(int fd, const struct iovec *parts, int count) {
    return is_watched(fd) ? descriptor_writev(fd, parts, count) : real()->writev(fd, parts, count);
}

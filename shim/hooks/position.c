// Calls that move through a file, read it or change its length. Held text must be in it by then.
#include "hooks/export.h"
#include "output/barrier.h"

_Static_assert(sizeof(off_t) == sizeof(off64_t), "each call is taken to be its 64-bit form");

off_t lseek(int fd, off_t offset, int whence) {
    barrier_seek(fd, offset, whence);
    return real()->lseek64(fd, offset, whence);
}

off_t lseek64(int fd, off64_t offset, int whence) {
    barrier_seek(fd, offset, whence);
    return real()->lseek64(fd, offset, whence);
}

ssize_t read(int fd, void *out, size_t size) {
    barrier_position(fd);
    return real()->read(fd, out, size);
}

ssize_t __read_chk(int fd, void *out, size_t size, size_t capacity) {
    barrier_position(fd);
    return real()->__read_chk(fd, out, size, capacity);
}

ssize_t readv(int fd, const struct iovec *parts, int count) {
    barrier_position(fd);
    return real()->readv(fd, parts, count);
}

ssize_t pread(int fd, void *out, size_t size, off_t offset) {
    barrier_position(fd);
    return real()->pread64(fd, out, size, offset);
}

ssize_t pread64(int fd, void *out, size_t size, off64_t offset) {
    barrier_position(fd);
    return real()->pread64(fd, out, size, offset);
}

ssize_t __pread_chk(int fd, void *out, size_t size, off_t offset, size_t capacity) {
    barrier_position(fd);
    return real()->__pread64_chk(fd, out, size, offset, capacity);
}

ssize_t __pread64_chk(int fd, void *out, size_t size, off64_t offset, size_t capacity) {
    barrier_position(fd);
    return real()->__pread64_chk(fd, out, size, offset, capacity);
}

ssize_t preadv(int fd, const struct iovec *parts, int count, off_t offset) {
    barrier_position(fd);
    return real()->preadv64(fd, parts, count, offset);
}

ssize_t preadv64(int fd, const struct iovec *parts, int count, off64_t offset) {
    barrier_position(fd);
    return real()->preadv64(fd, parts, count, offset);
}

ssize_t preadv2(int fd, const struct iovec *parts, int count, off_t offset, int flags) {
    barrier_position(fd);
    return real()->preadv64v2(fd, parts, count, offset, flags);
}

ssize_t preadv64v2(int fd, const struct iovec *parts, int count, off64_t offset, int flags) {
    barrier_position(fd);
    return real()->preadv64v2(fd, parts, count, offset, flags);
}

ssize_t pwrite(int fd, const void *bytes, size_t length, off_t offset) {
    barrier_position(fd);
    return real()->pwrite64(fd, bytes, length, offset);
}

ssize_t pwrite64(int fd, const void *bytes, size_t length, off64_t offset) {
    barrier_position(fd);
    return real()->pwrite64(fd, bytes, length, offset);
}

ssize_t pwritev(int fd, const struct iovec *parts, int count, off_t offset) {
    barrier_position(fd);
    return real()->pwritev64(fd, parts, count, offset);
}

ssize_t pwritev64(int fd, const struct iovec *parts, int count, off64_t offset) {
    barrier_position(fd);
    return real()->pwritev64(fd, parts, count, offset);
}

int ftruncate(int fd, off_t length) {
    barrier_position(fd);
    return real()->ftruncate64(fd, length);
}

int ftruncate64(int fd, off64_t length) {
    barrier_position(fd);
    return real()->ftruncate64(fd, length);
}

int truncate(const char *path, off_t length) {
    barrier_path(path);
    return real()->truncate64(path, length);
}

int truncate64(const char *path, off64_t length) {
    barrier_path(path);
    return real()->truncate64(path, length);
}

int fallocate(int fd, int mode, off_t offset, off_t length) {
    barrier_position(fd);
    return real()->fallocate64(fd, mode, offset, length);
}

int fallocate64(int fd, int mode, off64_t offset, off64_t length) {
    barrier_position(fd);
    return real()->fallocate64(fd, mode, offset, length);
}

int posix_fallocate(int fd, off_t offset, off_t length) {
    barrier_position(fd);
    return real()->posix_fallocate64(fd, offset, length);
}

int posix_fallocate64(int fd, off64_t offset, off64_t length) {
    barrier_position(fd);
    return real()->posix_fallocate64(fd, offset, length);
}

// Calls that reach a descriptor without passing the rules, or that count on what was written having
// arrived. None may overtake held text.
#include "hooks/export.h"
#include "output/barrier.h"

int fsync(int fd) {
    barrier_bypass(fd);
    return real()->fsync(fd);
}

int fdatasync(int fd) {
    barrier_bypass(fd);
    return real()->fdatasync(fd);
}

int tcdrain(int fd) {
    barrier_bypass(fd);
    return real()->tcdrain(fd);
}

int tcsetattr(int fd, int when, const struct termios *settings) {
    barrier_bypass(fd);
    return real()->tcsetattr(fd, when, settings);
}

ssize_t pwritev2(int fd, const struct iovec *parts, int count, off_t offset, int flags) {
    barrier_bypass(fd);
    return real()->pwritev64v2(fd, parts, count, offset, flags);
}

ssize_t pwritev64v2(int fd, const struct iovec *parts, int count, off64_t offset, int flags) {
    barrier_bypass(fd);
    return real()->pwritev64v2(fd, parts, count, offset, flags);
}

ssize_t sendfile(int to, int from, off_t *offset, size_t length) {
    barrier_position(from);
    barrier_bypass(to);
    return real()->sendfile64(to, from, offset, length);
}

ssize_t sendfile64(int to, int from, off64_t *offset, size_t length) {
    barrier_position(from);
    barrier_bypass(to);
    return real()->sendfile64(to, from, offset, length);
}

ssize_t splice(int from, off64_t *from_offset, int to, off64_t *to_offset, size_t length,
               unsigned flags) {
    barrier_position(from);
    barrier_bypass(to);
    return real()->splice(from, from_offset, to, to_offset, length, flags);
}

ssize_t copy_file_range(int from, off64_t *from_offset, int to, off64_t *to_offset, size_t length,
                        unsigned flags) {
    barrier_position(from);
    barrier_bypass(to);
    return real()->copy_file_range(from, from_offset, to, to_offset, length, flags);
}

ssize_t tee(int from, int to, size_t length, unsigned flags) {
    barrier_bypass(to);
    return real()->tee(from, to, length, flags);
}

ssize_t vmsplice(int fd, const struct iovec *parts, size_t count, unsigned flags) {
    barrier_bypass(fd);
    return real()->vmsplice(fd, parts, count, flags);
}

ssize_t send(int fd, const void *bytes, size_t length, int flags) {
    barrier_bypass(fd);
    return real()->send(fd, bytes, length, flags);
}

ssize_t sendto(int fd, const void *bytes, size_t length, int flags, __CONST_SOCKADDR_ARG address,
               socklen_t address_size) {
    barrier_bypass(fd);
    return real()->sendto(fd, bytes, length, flags, address, address_size);
}

ssize_t sendmsg(int fd, const struct msghdr *message, int flags) {
    barrier_bypass(fd);
    return real()->sendmsg(fd, message, flags);
}

int sendmmsg(int fd, struct mmsghdr *messages, unsigned count, int flags) {
    barrier_bypass(fd);
    return real()->sendmmsg(fd, messages, count, flags);
}

void psiginfo(const siginfo_t *details, const char *prefix) {
    barrier_bypass(STDERR_FILENO);
    real()->psiginfo(details, prefix);
}

void herror(const char *prefix) {
    barrier_bypass(STDERR_FILENO);
    real()->herror(prefix);
}

void backtrace_symbols_fd(void *const *frames, int count, int fd) {
    barrier_bypass(fd);
    real()->backtrace_symbols_fd(frames, count, fd);
}

// With LOG_PERROR, libc writes a copy to stderr.
void vsyslog(int priority, const char *format, va_list arguments) {
    barrier_bypass(STDERR_FILENO);
    real()->vsyslog(priority, format, arguments);
}

void __vsyslog_chk(int priority, int flag, const char *format, va_list arguments) {
    barrier_bypass(STDERR_FILENO);
    real()->__vsyslog_chk(priority, flag, format, arguments);
}

void syslog(int priority, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    barrier_bypass(STDERR_FILENO);
    real()->vsyslog(priority, format, arguments);
    va_end(arguments);
}

void __syslog_chk(int priority, int flag, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    barrier_bypass(STDERR_FILENO);
    real()->__vsyslog_chk(priority, flag, format, arguments);
    va_end(arguments);
}

// The prototype of every name in hook_list.h.
#pragma once

#include <assert.h>
#include <dlfcn.h>
#include <err.h>
#include <execinfo.h>
#include <fcntl.h>
#include <grp.h>
#include <linux/capability.h>
#include <netdb.h>
#include <poll.h>
#include <printf.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/select.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <syslog.h>
#include <termios.h>
#include <unistd.h>
#include <wchar.h>

// glibc's headers declare these only in fortified or debug builds.
int __printf_chk(int flag, const char *format, ...);
int __vprintf_chk(int flag, const char *format, va_list arguments);
int __fprintf_chk(FILE *file, int flag, const char *format, ...);
int __dprintf_chk(int fd, int flag, const char *format, ...);
int __wprintf_chk(int flag, const wchar_t *format, ...);
int __vwprintf_chk(int flag, const wchar_t *format, va_list arguments);
int __fwprintf_chk(FILE *file, int flag, const wchar_t *format, ...);
int __vfprintf_chk(FILE *file, int flag, const char *format, va_list arguments);
int __vdprintf_chk(int fd, int flag, const char *format, va_list arguments);
int __vfwprintf_chk(FILE *file, int flag, const wchar_t *format, va_list arguments);
int __vsnprintf_chk(char *out, size_t size, int flag, size_t capacity, const char *format,
                    va_list arguments);
ssize_t __read_chk(int fd, void *out, size_t size, size_t capacity);
ssize_t __pread_chk(int fd, void *out, size_t size, off_t offset, size_t capacity);
ssize_t __pread64_chk(int fd, void *out, size_t size, off64_t offset, size_t capacity);
ssize_t __recv_chk(int fd, void *out, size_t size, size_t capacity, int flags);
ssize_t __recvfrom_chk(int fd, void *out, size_t size, size_t capacity, int flags,
                       __SOCKADDR_ARG from, socklen_t *length);
int __poll_chk(struct pollfd *fds, nfds_t count, int timeout, size_t capacity);
int __ppoll_chk(struct pollfd *fds, nfds_t count, const struct timespec *timeout,
                const sigset_t *mask, size_t capacity);
void __syslog_chk(int priority, int flag, const char *format, ...);
void __vsyslog_chk(int priority, int flag, const char *format, va_list arguments);
#ifdef NDEBUG
void __assert_fail(const char *claim, const char *file, unsigned line, const char *function);
void __assert_perror_fail(int error, const char *file, unsigned line, const char *function);
#endif

// <stdio.h> may define this as a macro.
#undef fwrite_unlocked

// What putc was in programs built before glibc 2.28.
int _IO_putc(int character, FILE *file);

#if !__GLIBC_PREREQ(2, 35)
int epoll_pwait2(int fd, struct epoll_event *events, int count, const struct timespec *timeout,
                 const sigset_t *mask);
#endif
#if !__GLIBC_PREREQ(2, 39)
__typeof__(posix_spawn) pidfd_spawn, pidfd_spawnp;
#endif

// No header of glibc's declares these today.
int capset(cap_user_header_t header, cap_user_data_t data);
sighandler_t bsd_signal(int signal, sighandler_t handler);

// See hooks/messages.c and hooks/endings.c.
__typeof__(pthread_kill) hook_pthread_kill;
void hook_warn(const char *format, ...);
void hook_warnx(const char *format, ...);
void hook_vwarn(const char *format, va_list arguments);
void hook_vwarnx(const char *format, va_list arguments);
void hook_err(int status, const char *format, ...);
void hook_errx(int status, const char *format, ...);
void hook_verr(int status, const char *format, va_list arguments);
void hook_verrx(int status, const char *format, va_list arguments);
void hook_error(int status, int number, const char *format, ...);
void hook_error_at_line(int status, int number, const char *file, unsigned line, const char *format,
                        ...);

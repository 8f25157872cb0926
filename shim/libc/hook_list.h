// Every libc name that the shim stands in front of. The exports, the table of real functions and
// attaching all follow from this list: define these three, and include it.
//
//   FORWARDING(name)  a hook, and the function of that name is needed behind it
//   HOOK(name)        a hook that does its work through others
//   VERSIONED(name)   a hook called hook_NAME, which only code linked against libc's finds
//
// BARRIER is FORWARDING for a hook that only sets a barrier first. hooks/barriers.c defines it so
// that it gives the whole hook.
#ifndef BARRIER
#define BARRIER(type, name, parameters, arguments, barrier) FORWARDING(name)
#endif

// hooks/io.c
FORWARDING(write)
FORWARDING(writev)
FORWARDING(read)
FORWARDING(__read_chk)
FORWARDING(epoll_pwait2)

// hooks/printf.c
HOOK(printf)
HOOK(vprintf)
HOOK(__printf_chk)
HOOK(__vprintf_chk)
HOOK(fprintf)
FORWARDING(vfprintf)
HOOK(__fprintf_chk)
FORWARDING(__vfprintf_chk)
HOOK(dprintf)
FORWARDING(vdprintf)
HOOK(__dprintf_chk)
FORWARDING(__vdprintf_chk)
FORWARDING(register_printf_specifier)
HOOK(register_printf_function)

// hooks/put.c
FORWARDING(fwrite)
FORWARDING(fwrite_unlocked)
HOOK(putw)
FORWARDING(fputs)
FORWARDING(fputs_unlocked)
FORWARDING(puts)
FORWARDING(fputc)
HOOK(putc)
HOOK(_IO_putc)
HOOK(putchar)
FORWARDING(fputc_unlocked)
HOOK(putc_unlocked)
HOOK(putchar_unlocked)
FORWARDING(__overflow)

// hooks/wide.c
FORWARDING(fputwc)
FORWARDING(fputwc_unlocked)
HOOK(putwc)
HOOK(putwc_unlocked)
HOOK(putwchar)
HOOK(putwchar_unlocked)
FORWARDING(fputws)
FORWARDING(fputws_unlocked)
HOOK(wprintf)
HOOK(vwprintf)
HOOK(__wprintf_chk)
HOOK(__vwprintf_chk)
HOOK(fwprintf)
FORWARDING(vfwprintf)
HOOK(__fwprintf_chk)
FORWARDING(__vfwprintf_chk)

// hooks/messages.c
FORWARDING(perror)
FORWARDING(psignal)
VERSIONED(vwarn)
VERSIONED(vwarnx)
VERSIONED(verr)
VERSIONED(verrx)
VERSIONED(warn)
VERSIONED(warnx)
VERSIONED(err)
VERSIONED(errx)
VERSIONED(error)
VERSIONED(error_at_line)
HOOK(syslog)
HOOK(__syslog_chk)

// hooks/stdio.c
FORWARDING(fflush)
FORWARDING(fflush_unlocked)
FORWARDING(flockfile)
FORWARDING(funlockfile)
FORWARDING(fclose)
FORWARDING(freopen)
FORWARDING(freopen64)
FORWARDING(__fpurge)

// hooks/descriptors.c
FORWARDING(close)
HOOK(close_range)
FORWARDING(closefrom)
FORWARDING(dup)
FORWARDING(dup2)
FORWARDING(dup3)
HOOK(fcntl)
FORWARDING(fcntl64)

// hooks/processes.c
FORWARDING(_Fork)
FORWARDING(pthread_create)
FORWARDING(clone)
FORWARDING(system)
FORWARDING(popen)
FORWARDING(posix_spawn)
FORWARDING(posix_spawnp)
FORWARDING(pidfd_spawn)
FORWARDING(pidfd_spawnp)
FORWARDING(execve)
HOOK(execv)
FORWARDING(execvpe)
HOOK(execvp)
FORWARDING(fexecve)
HOOK(execveat)
HOOK(execl)
HOOK(execle)
HOOK(execlp)
FORWARDING(dlclose)

// hooks/privileges.c
FORWARDING(prctl)
FORWARDING(syscall)

// hooks/endings.c
FORWARDING(_exit)
HOOK(_Exit)
FORWARDING(abort)
FORWARDING(__assert_fail)
FORWARDING(__assert_perror_fail)
FORWARDING(raise)
HOOK(gsignal)
FORWARDING(kill)
HOOK(killpg)
FORWARDING(sigqueue)
HOOK(tgkill)
VERSIONED(pthread_kill)
FORWARDING(pthread_sigqueue)

// hooks/signals.c
FORWARDING(sigaction)
FORWARDING(signal)
HOOK(bsd_signal)
HOOK(ssignal)
FORWARDING(__sysv_signal)
HOOK(sysv_signal)
FORWARDING(sigset)

// hooks/api_dlopen.c
FORWARDING(dlopen)

// hooks/barriers.c
// clang-format off

// A thread that takes input, or waits for it, may have printed a prompt.
BARRIER(ssize_t, readv, (int fd, const struct iovec *parts, int count),
        (fd, parts, count), barrier_read(fd))
BARRIER(ssize_t, recv, (int fd, void *out, size_t size, int flags),
        (fd, out, size, flags), barrier_read(fd))
BARRIER(ssize_t, __recv_chk, (int fd, void *out, size_t size, size_t capacity, int flags),
        (fd, out, size, capacity, flags), barrier_read(fd))
BARRIER(ssize_t, recvfrom,
        (int fd, void *out, size_t size, int flags, __SOCKADDR_ARG from, socklen_t *length),
        (fd, out, size, flags, from, length), barrier_read(fd))
BARRIER(ssize_t, __recvfrom_chk,
        (int fd, void *out, size_t size, size_t capacity, int flags, __SOCKADDR_ARG from,
         socklen_t *length),
        (fd, out, size, capacity, flags, from, length), barrier_read(fd))
BARRIER(ssize_t, recvmsg, (int fd, struct msghdr *message, int flags),
        (fd, message, flags), barrier_read(fd))
BARRIER(int, recvmmsg,
        (int fd, struct mmsghdr *messages, unsigned count, int flags, struct timespec *timeout),
        (fd, messages, count, flags, timeout), barrier_read(fd))
BARRIER(int, poll, (struct pollfd *fds, nfds_t count, int timeout),
        (fds, count, timeout), barrier_poll(fds, count))
BARRIER(int, __poll_chk, (struct pollfd *fds, nfds_t count, int timeout, size_t capacity),
        (fds, count, timeout, capacity), barrier_poll(fds, count))
BARRIER(int, ppoll,
        (struct pollfd *fds, nfds_t count, const struct timespec *timeout, const sigset_t *mask),
        (fds, count, timeout, mask), barrier_poll(fds, count))
BARRIER(int, __ppoll_chk,
        (struct pollfd *fds, nfds_t count, const struct timespec *timeout, const sigset_t *mask,
         size_t capacity),
        (fds, count, timeout, mask, capacity), barrier_poll(fds, count))
BARRIER(int, select, (int count, fd_set *in, fd_set *out, fd_set *urgent, struct timeval *timeout),
        (count, in, out, urgent, timeout), barrier_select(count, in))
BARRIER(int, pselect,
        (int count, fd_set *in, fd_set *out, fd_set *urgent, const struct timespec *timeout,
         const sigset_t *mask),
        (count, in, out, urgent, timeout, mask), barrier_select(count, in))
BARRIER(int, epoll_wait, (int fd, struct epoll_event *events, int count, int timeout),
        (fd, events, count, timeout), barrier_wait())
BARRIER(int, epoll_pwait,
        (int fd, struct epoll_event *events, int count, int timeout, const sigset_t *mask),
        (fd, events, count, timeout, mask), barrier_wait())

// Held text must be in a file before the file is read, or its position or length changes.
BARRIER(off_t, lseek, (int fd, off_t offset, int whence),
        (fd, offset, whence), barrier_seek(fd, offset, whence))
BARRIER(off_t, lseek64, (int fd, off_t offset, int whence),
        (fd, offset, whence), barrier_seek(fd, offset, whence))
BARRIER(ssize_t, pread, (int fd, void *out, size_t size, off_t offset),
        (fd, out, size, offset), barrier_position(fd))
BARRIER(ssize_t, pread64, (int fd, void *out, size_t size, off_t offset),
        (fd, out, size, offset), barrier_position(fd))
BARRIER(ssize_t, __pread_chk, (int fd, void *out, size_t size, off_t offset, size_t capacity),
        (fd, out, size, offset, capacity), barrier_position(fd))
BARRIER(ssize_t, __pread64_chk, (int fd, void *out, size_t size, off_t offset, size_t capacity),
        (fd, out, size, offset, capacity), barrier_position(fd))
BARRIER(ssize_t, preadv, (int fd, const struct iovec *parts, int count, off_t offset),
        (fd, parts, count, offset), barrier_position(fd))
BARRIER(ssize_t, preadv64, (int fd, const struct iovec *parts, int count, off_t offset),
        (fd, parts, count, offset), barrier_position(fd))
BARRIER(ssize_t, preadv2, (int fd, const struct iovec *parts, int count, off_t offset, int flags),
        (fd, parts, count, offset, flags), barrier_read(fd))
BARRIER(ssize_t, preadv64v2,
        (int fd, const struct iovec *parts, int count, off_t offset, int flags),
        (fd, parts, count, offset, flags), barrier_read(fd))
BARRIER(ssize_t, pwrite, (int fd, const void *bytes, size_t length, off_t offset),
        (fd, bytes, length, offset), barrier_position(fd))
BARRIER(ssize_t, pwrite64, (int fd, const void *bytes, size_t length, off_t offset),
        (fd, bytes, length, offset), barrier_position(fd))
BARRIER(ssize_t, pwritev, (int fd, const struct iovec *parts, int count, off_t offset),
        (fd, parts, count, offset), barrier_position(fd))
BARRIER(ssize_t, pwritev64, (int fd, const struct iovec *parts, int count, off_t offset),
        (fd, parts, count, offset), barrier_position(fd))
BARRIER(int, ftruncate, (int fd, off_t length), (fd, length), barrier_position(fd))
BARRIER(int, ftruncate64, (int fd, off_t length), (fd, length), barrier_position(fd))
BARRIER(int, truncate, (const char *path, off_t length), (path, length), barrier_path(path))
BARRIER(int, truncate64, (const char *path, off_t length), (path, length), barrier_path(path))
BARRIER(int, fallocate, (int fd, int mode, off_t offset, off_t length),
        (fd, mode, offset, length), barrier_position(fd))
BARRIER(int, fallocate64, (int fd, int mode, off_t offset, off_t length),
        (fd, mode, offset, length), barrier_position(fd))
BARRIER(int, posix_fallocate, (int fd, off_t offset, off_t length),
        (fd, offset, length), barrier_position(fd))
BARRIER(int, posix_fallocate64, (int fd, off_t offset, off_t length),
        (fd, offset, length), barrier_position(fd))

// These reach a descriptor without passing the rules, or count on what was written having arrived.
BARRIER(int, fsync, (int fd), (fd), barrier_bypass(fd))
BARRIER(int, fdatasync, (int fd), (fd), barrier_bypass(fd))
BARRIER(int, tcdrain, (int fd), (fd), barrier_bypass(fd))
BARRIER(int, tcsetattr, (int fd, int when, const struct termios *settings),
        (fd, when, settings), barrier_bypass(fd))
BARRIER(ssize_t, pwritev2, (int fd, const struct iovec *parts, int count, off_t offset, int flags),
        (fd, parts, count, offset, flags), barrier_bypass(fd))
BARRIER(ssize_t, pwritev64v2,
        (int fd, const struct iovec *parts, int count, off_t offset, int flags),
        (fd, parts, count, offset, flags), barrier_bypass(fd))
BARRIER(ssize_t, sendfile, (int to, int from, off_t *offset, size_t length),
        (to, from, offset, length), barrier_copy(from, to))
BARRIER(ssize_t, sendfile64, (int to, int from, off_t *offset, size_t length),
        (to, from, offset, length), barrier_copy(from, to))
BARRIER(ssize_t, splice,
        (int from, off_t *from_offset, int to, off_t *to_offset, size_t length, unsigned flags),
        (from, from_offset, to, to_offset, length, flags), barrier_copy(from, to))
BARRIER(ssize_t, copy_file_range,
        (int from, off_t *from_offset, int to, off_t *to_offset, size_t length, unsigned flags),
        (from, from_offset, to, to_offset, length, flags), barrier_copy(from, to))
BARRIER(ssize_t, tee, (int from, int to, size_t length, unsigned flags),
        (from, to, length, flags), barrier_copy(from, to))
BARRIER(ssize_t, vmsplice, (int fd, const struct iovec *parts, size_t count, unsigned flags),
        (fd, parts, count, flags), barrier_bypass(fd))
BARRIER(ssize_t, send, (int fd, const void *bytes, size_t length, int flags),
        (fd, bytes, length, flags), barrier_bypass(fd))
BARRIER(ssize_t, sendto,
        (int fd, const void *bytes, size_t length, int flags, __CONST_SOCKADDR_ARG to,
         socklen_t size),
        (fd, bytes, length, flags, to, size), barrier_bypass(fd))
BARRIER(ssize_t, sendmsg, (int fd, const struct msghdr *message, int flags),
        (fd, message, flags), barrier_bypass(fd))
BARRIER(int, sendmmsg, (int fd, struct mmsghdr *messages, unsigned count, int flags),
        (fd, messages, count, flags), barrier_bypass(fd))
BARRIER(void, psiginfo, (const siginfo_t *details, const char *prefix),
        (details, prefix), barrier_bypass(STDERR_FILENO))
BARRIER(void, herror, (const char *prefix), (prefix), barrier_bypass(STDERR_FILENO))
BARRIER(void, backtrace_symbols_fd, (void *const *frames, int count, int fd),
        (frames, count, fd), barrier_bypass(fd))
BARRIER(void, vsyslog, (int priority, const char *format, va_list rest),
        (priority, format, rest), barrier_bypass(STDERR_FILENO))
BARRIER(void, __vsyslog_chk, (int priority, int flag, const char *format, va_list rest),
        (priority, flag, format, rest), barrier_bypass(STDERR_FILENO))
BARRIER(int, shutdown, (int fd, int how), (fd, how), barrier_shutdown(fd, how))

// A thread gives up privileges. The timer's thread must not be there for that: it would keep what the
// application has given up, glibc aborts if set*id succeeds in only some threads, and the kernel
// refuses a new user namespace to a process with two.
BARRIER(int, setuid, (uid_t user), (user), barrier_alone())
BARRIER(int, seteuid, (uid_t user), (user), barrier_alone())
BARRIER(int, setgid, (gid_t group), (group), barrier_alone())
BARRIER(int, setegid, (gid_t group), (group), barrier_alone())
BARRIER(int, setreuid, (uid_t actual, uid_t effective), (actual, effective), barrier_alone())
BARRIER(int, setregid, (gid_t actual, gid_t effective), (actual, effective), barrier_alone())
BARRIER(int, setresuid, (uid_t actual, uid_t effective, uid_t saved),
        (actual, effective, saved), barrier_alone())
BARRIER(int, setresgid, (gid_t actual, gid_t effective, gid_t saved),
        (actual, effective, saved), barrier_alone())
BARRIER(int, setgroups, (size_t count, const gid_t *groups), (count, groups), barrier_alone())
BARRIER(int, initgroups, (const char *user, gid_t group), (user, group), barrier_alone())
BARRIER(int, capset, (cap_user_header_t header, cap_user_data_t data),
        (header, data), barrier_alone())
BARRIER(int, unshare, (int flags), (flags), barrier_alone())
BARRIER(int, setns, (int fd, int kind), (fd, kind), barrier_alone())

// clang-format on

#undef BARRIER
#undef FORWARDING
#undef HOOK
#undef VERSIONED

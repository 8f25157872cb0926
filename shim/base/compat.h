// What glibc 2.28 lacks. The Makefile includes this ahead of every file, so that the source uses
// glibc's own names whichever glibc it is built for.
#pragma once

#include <sys/types.h>

#if !__GLIBC_PREREQ(2, 30)
pid_t gettid(void);
int tgkill(pid_t process, pid_t thread, int signal);
#endif

#if !__GLIBC_PREREQ(2, 32)
const char *strerrordesc_np(int error);
const char *sigdescr_np(int signal);
#endif

// These are hooks. A build for old glibc has them too, since it also runs on new glibc.
#if !__GLIBC_PREREQ(2, 34)
pid_t _Fork(void);
int close_range(unsigned first, unsigned last, int flags);
void closefrom(int lowest);
int execveat(int folder, const char *path, char *const words[], char *const variables[], int flags);
#endif

// What the headers of Linux 4.18 lack. The number is the same on every architecture.
#include <sys/syscall.h>
#ifndef SYS_close_range
#define SYS_close_range 436
#endif
#if !__GLIBC_PREREQ(2, 34)
#define CLOSE_RANGE_UNSHARE (1U << 1)
#define CLOSE_RANGE_CLOEXEC (1U << 2)
#endif

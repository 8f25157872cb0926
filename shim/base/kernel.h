// The shim's own input and output. Direct system calls reach neither the shim's hooks nor anyone
// else's, and are not cancellation points. They fail as libc's do, with -1 and errno.
#pragma once

#include "base/text.h"

#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/types.h>

// As libc's syscall(). That name is one of the shim's hooks.
long kernel_syscall(long number, ...);

// What makes two descriptors, or a descriptor and a path, the same file.
struct file_id {
    dev_t device;
    ino_t inode;
};

static inline struct file_id file_id_of(const struct stat *status) {
    return (struct file_id){status->st_dev, status->st_ino};
}

static inline bool file_id_equals(struct file_id one, struct file_id other) {
    return one.device == other.device && one.inode == other.inode;
}

bool kernel_refers_to(int fd, struct file_id file);

int kernel_open(const char *path, int flags);
void kernel_close(int fd);
int kernel_fcntl(int fd, int command, int argument);
ssize_t kernel_read(int fd, char *bytes, size_t size);
ssize_t kernel_write(int fd, struct text text);

// As kernel_write, but a closed pipe or the file size limit raises no signal.
ssize_t kernel_write_quietly(int fd, struct text text);

// True when a write would now make progress or fail at once.
bool kernel_wait_writable(int fd, int milliseconds);

// True when a pipe or socket has lost its reader, or a terminal its line.
bool kernel_is_hung_up(int fd);

// Writes quietly, and stops when the reader has taken nothing for `timeout_ms`.
// Returns how much was written; errno says why if that is not all.
size_t kernel_write_with_timeout(int fd, struct text text, int timeout_ms);

// Reads a /proc/PID/status file, on 16 KB of stack. 0 without a filter, -1 if it cannot be told.
int kernel_seccomp_filter_count(const char *status_path);

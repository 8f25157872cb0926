// A barrier is a moment, outside any output call, at which held text must come out: before a fork,
// a read, a seek or the process's end. All of these keep errno.
#pragma once

#include "output/write.h"

#include <poll.h>
#include <sys/select.h>

struct barrier {
    struct selection selection;
    enum ending ending;
    enum wait_mode wait_mode;
    const struct output_file *only; // NULL for all of them
    bool gives_up;                  // what cannot be written now will never be
};

struct barrier_result {
    bool is_reentered; // a signal handler has interrupted the shim itself
    int error;         // of a write
    bool had_stdout;   // a regular file's queue held some of stdout's text
    int stdout_error;  // and that file refused it for good
};

// The general form of all that follow.
struct barrier_result barrier_run(struct barrier barrier);

// Writes all held text as it is, without the rules. Safe wherever a signal has struck.
void barrier_dump(void);

// Another process is about to print: releases the calling thread's text.
void barrier_spawn(void);
// The calling thread is about to change in a way that the timer's thread would not follow, or that
// is refused to a process with two threads: the same, and the timer stops.
void barrier_alone(void);
// The process's memory is about to go: releases every thread's text, and sends pending notices.
void barrier_exec(void);
void barrier_abort(void);

// Text is about to reach the descriptor by a way that is not filtered.
void barrier_bypass(int fd);
// The file's position or length is about to change, or its content to be copied.
void barrier_position(int fd);
void barrier_path(const char *path);
void barrier_seek(int fd, off_t offset, int whence);

// The kernel is about to copy from one descriptor to another.
void barrier_copy(int from, int to);

// The calling thread is about to take input, or wait for it. What it has flushed may be a prompt.
void barrier_read(int fd);
void barrier_read_bytes(int fd, size_t size);
void barrier_poll(const struct pollfd *fds, nfds_t count);
void barrier_select(int count, const fd_set *readable);
void barrier_wait(void);

// The descriptors will take no more text. Returns 0, or the errno value of a failure to write what
// was held, for the application to see.
int barrier_close(unsigned first, unsigned last);
// The same for a call that cannot report such a failure.
void barrier_replace(unsigned first, unsigned last);
// A socket will take no more text, through any descriptor.
void barrier_shutdown(int fd, int how);

// The errno value with which barrier_replace has lost text of stdout's, or 0.
int barrier_lost_stdout(void);
void barrier_after_fork(void);

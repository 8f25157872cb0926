// The moments at which held text must come out. All keep errno.
#pragma once

#include <sys/types.h>

// Another process is about to print: releases the calling thread's text.
void barrier_spawn(void);
// The calling thread is about to change in a way that the timer's thread would not follow, or that
// is refused to a process with two threads: the same, and the timer goes.
void barrier_alone(void);
// The process's memory is about to go: releases every thread's text.
void barrier_exec(void);
void barrier_abort(void);

// Text is about to reach the descriptor by a way that is not filtered.
void barrier_bypass(int fd);
// The file's position or length is about to change, or its content to be read.
void barrier_position(int fd);
void barrier_path(const char *path);
void barrier_seek(int fd, off_t offset, int whence);

// The descriptors will take no more text. Returns 0, or the errno value of a failure to write what
// was held, for the application to see.
int barrier_close(unsigned first, unsigned last);
// The same for a call that cannot report such a failure.
void barrier_replace(unsigned first, unsigned last);

// A socket will take no more text, through any descriptor.
void barrier_shut_down(int fd);

// The errno value with which barrier_replace has lost text of stdout's, or 0.
int barriers_lost_stdout(void);
void barriers_after_fork(void);

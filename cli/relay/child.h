// Starts the user's command: in this process's place, or as a child whose output is read.
#pragma once

#include "cli/filter/pump.h"

#include <sys/types.h>

// Returns only on failure, which it has reported, with the exit status for that.
int child_become(char *const *argv);

struct child {
    pid_t pid;
    int status_fd; // gives its wait status once it has ended
    size_t count;
    struct inflow outputs[STREAM_COUNT]; // the caller sets their consumers
};

// From here on, signals are the supervisor's: see supervisor.h. With `one_pipe`, its stdout and
// stderr are one. Returns 0, or the exit status for an error that it has reported.
int child_start(struct child *child, char *const *argv, bool one_pipe);

// The same, but the child writes to this process's own stdout and stderr.
int child_start_unpiped(struct child *child, char *const *argv);

// True, with its wait status, once it has ended. A negative timeout is none.
bool child_wait(const struct child *child, int timeout_ms, int *status);

// Reads its output until it has ended, and returns its wait status. An output that is still open
// then is held by a process that the child left behind.
int child_attend(struct child *child);

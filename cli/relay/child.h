// Starts the user's command: in this process's place, or as a child whose output is read.
#pragma once

#include "cli/filter/pump.h"

#include <sys/types.h>

// Returns only on failure, which it has reported, with the exit status for that.
int child_become(char *const *argv);

struct child {
    pid_t pid;
    int ended_fd; // readable once it may have ended
    size_t count;
    struct inflow outputs[STREAM_COUNT]; // the caller sets their consumers
};

// Signals sent to this process go to the child from here on. With `one_pipe`, its stdout and stderr
// are one. Returns 0, or the exit status for an error that it has reported.
int child_start(struct child *child, char *const *argv, bool one_pipe);

// Reads its output until it has ended, and returns its wait status. An output that is still open
// then is held by a process that the child left behind.
int child_attend(struct child *child);

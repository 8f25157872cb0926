// A thread that takes all of this process's signals, so that they have their effect even while the
// main thread is blocked in a write. It forwards them to the child, reaps the child, stops when the
// child stops, and ends the process if it is told to end while its reader has stalled.
#pragma once

#include <sys/types.h>

// Call it once in a process, with all signals blocked, and leave them so. `child` is 0 if it has
// ended already. Returns a pipe that gives the child's wait status, or -1 with errno set.
int supervisor_start(pid_t child);

// Ends this process as a child with this wait status ended.
_Noreturn void supervisor_exit_like(int status);

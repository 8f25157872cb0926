// Passes the signals that this process gets on to its child, unless the child got them too.
#pragma once

#include <sys/types.h>

// Call these in this order, with all signals blocked: before the child's pipes are opened, in the
// new child, and in the parent once the child runs. `command` is the end of main's own arguments.
void forward_prepare(char *const *command);
void forward_announce_child(void);
void forward_to(pid_t child);

// The child has ended.
void forward_stop(void);

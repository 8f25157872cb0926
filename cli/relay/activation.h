// What a service manager gave to this process, and meant for the command.
#pragma once

#include <sys/types.h>

// For the child: the variables that name its parent now name the child.
void activation_inherit(pid_t parent);

// For the parent, or a peer would not notice when the command closes its socket.
void activation_close_sockets(void);

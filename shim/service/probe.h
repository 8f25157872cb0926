// A seccomp filter may kill a process for the system calls of joining a service. A process cannot
// read the filters that it was started under, so it has a short-lived child try the calls. That
// leaves one untried call to the process itself, clone, which QUIET_ALLOW_SHM avoids.
#pragma once

#include <stdbool.h>

// False if the child is killed, or cannot be started. Without a filter, no child is needed.
bool probe_joining_is_safe(void);

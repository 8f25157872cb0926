// A seccomp filter may kill a process for the system calls of joining a service, and a process
// cannot read the filters that it was started under.
#pragma once

#include <stdbool.h>

// Under a filter, it tries the calls in a short-lived child. False if it cannot start one.
bool probe_joining_is_safe(void);

// An application that confines itself with seccomp must not die of a system call of the shim's.
#pragma once

#include "libc/seccomp.h"

// Call before the filter is installed, or with NULL before strict mode. It keeps errno.
//
// From then on there is no timer and no signal handler, so a flush releases everything. If the
// filter forbids what filtering itself needs, the shim switches off. Children learn of both.
void sandbox_prepare(const struct sock_fprog *filter);

// Call at start-up: an ancestor may have installed a filter, which this process has inherited.
void sandbox_inherit(void);

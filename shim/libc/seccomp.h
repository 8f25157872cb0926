// Tells beforehand what a seccomp filter would do to a system call.
#pragma once

#include <linux/filter.h>
#include <stdbool.h>
#include <stdint.h>

struct system_call {
    int number;
    uint64_t arguments[6];
};

// True if the call would be made or would fail. False if it would kill the process, raise a signal
// or go to a supervisor, and for a filter that cannot be followed.
bool seccomp_spares(const struct sock_fprog *filter, const struct system_call *call);

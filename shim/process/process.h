// What the shim knows of the process that it is a guest in.
#pragma once

#include "base/alone.h"

#include <stdatomic.h>
#include <unistd.h>

struct process {
    pid_t pid;
    _Atomic bool is_active;     // false before start-up, and whenever the shim is switched off
    _Atomic bool is_exiting;    // the last barrier has gone by, so nothing may be held any more
    _Atomic bool is_sandboxed;  // by a seccomp filter of the application's own
    _Atomic bool has_relatives; // a parent or a child may be printing to the same files

    // The timer is a thread too, so from its first start libc's flag says nothing of the
    // application.
    _Atomic bool is_threaded;
    _Atomic bool trusts_libc_on_threads;
};

extern struct process process;

// A child of vfork runs on its parent's memory, and must leave the parent's state alone. A child
// of a raw clone looks the same.
static inline bool in_vfork_child(void) {
    return getpid() != process.pid;
}

// Whether the application has ever had a second thread.
static inline bool process_is_threaded(void) {
    return process.is_threaded || (process.trusts_libc_on_threads && !thread_is_alone());
}

// What the shim knows of the process that it runs in. Anyone may read `process`; only the functions
// here change it.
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

// `is_preloaded` says that the shim has been there to see every thread start.
void process_start(bool is_preloaded);
void process_after_fork(void);

void process_set_active(bool is_active);
void process_note_sandbox(void);
void process_note_relatives(void);
void process_note_application_thread(void);
void process_note_timer_thread(void);
// True for the first caller.
bool process_note_exiting(void);

// A child of vfork runs on its parent's memory, and must leave the parent's state alone. A child
// of a raw clone looks the same.
static inline bool in_vfork_child(void) {
    return getpid() != process.pid;
}

// Whether the application has ever had a second thread.
static inline bool process_is_threaded(void) {
    return process.is_threaded || (process.trusts_libc_on_threads && !thread_is_alone());
}

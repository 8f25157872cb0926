// What another process has loaded its rules from.
#pragma once

#include "loader/loader.h"

#include <limits.h>
#include <sys/types.h>

struct remote {
    char library[PATH_MAX]; // empty if it is not loaded, and for a relay
    bool is_library_replaced;
    bool is_preloaded; // LD_PRELOAD names the library, whether or not it could be loaded
    bool is_active;
    bool has_error;              // known only if it is exact
    int64_t read_ms;             // when it read its rules, or 0 if it never did
    struct load_request request; // with the files as it read them, if it is exact

    // Whether this comes from the process's memory. That needs the right to trace it, and this
    // version of the library; otherwise its environment and arguments in /proc stand in.
    bool is_exact;
};

// Replaces this process's environment with the other's. The result is never freed.
void remote_read(pid_t pid, bool is_relay, struct remote *remote);

// The relay that reads the process's stdout or stderr, or that it is itself. 0 for none.
pid_t remote_find_relay(pid_t pid);

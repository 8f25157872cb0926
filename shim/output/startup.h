// Starts the shim, in its constructor or at the first hook that needs it, and again after a fork.
#pragma once

#include "libc/file.h"
#include "process/fd_table.h"

extern _Atomic bool startup_is_done;

// False while the shim cannot be used yet: text then passes.
bool startup_from_hook(void);

// The same, but it waits for another thread that is starting the shim just now.
bool startup_await(void);

void startup_before_fork(void);
void startup_in_child(void);

static inline bool startup_ensure(void) {
    return startup_is_done || startup_from_hook();
}

// The question that every output hook begins with.
static inline bool is_watched(int fd) {
    const enum fd_state cached = fd_cached(fd);
    if (__builtin_expect(cached == UNKNOWN, 0)) {
        return startup_ensure() && fd_lookup(fd).file != NULL;
    }
    return cached == WATCHED;
}

static inline bool is_watched_file(const FILE *file) {
    return is_watched(file_descriptor(file)) && !file_is_wide(file);
}

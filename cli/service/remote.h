// What another process has loaded its rules from.
#pragma once

#include "loader/loader.h"

#include <sys/types.h>

struct remote {
    struct buffer maps;
    struct load_request request; // with the files as it read them, if they are known
    int64_t read_ms;
    bool is_preloaded;

    // Whether this comes from the process's memory. That needs the right to trace it, and this
    // version of the library; otherwise its environment and arguments in /proc stand in.
    bool is_exact;
    bool is_active; // these two only if it is exact
    bool has_error;
};

// Replaces this process's environment with the other's. The result is never freed.
void remote_read(pid_t pid, bool is_relay, struct remote *remote);

bool remote_is_relay(pid_t pid);

// The relay that reads the process's stdout or stderr, or that it is itself. 0 for none.
pid_t remote_find_relay(pid_t pid);

static inline bool is_library_path(const char *path) {
    return text_starts_with(text_of(basename(path)), "libquiet") &&
           strstr(basename(path), ".so") != NULL;
}

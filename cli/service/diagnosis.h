// Whether a running process is filtered, and with what, as seen from outside.
#pragma once

#include "cli/service/processes.h"

// The buffers are sets of strings, as in strings.h.
struct diagnosis {
    struct member process;
    const char *reason; // why it is not filtered, or NULL
    bool is_inferred;   // its memory cannot be read, so its environment at exec stands in

    char library[PATH_MAX]; // empty if it is not loaded
    bool is_library_replaced;
    bool is_preloaded;
    pid_t relay; // 0 for none

    char service[MAX_SERVICE_NAME_LENGTH + 1]; // empty for none
    bool is_paused;

    struct buffer variables;
    struct buffer rule_files;
    struct buffer changed_files; // those that differ from what the process has loaded
    struct buffer errors;        // in the rules as they are now
};

// False after reporting why not. This process takes on the other's environment, and if it may, its
// IPC namespace.
bool diagnose(pid_t pid, struct diagnosis *diagnosis);

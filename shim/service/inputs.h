// What this process's rules were loaded from. These are copies, as the application may change its
// environment, and servers overwrite theirs to set their title.
//
// `quiet status --pid` finds the struct in the process's memory by its marker, and reads it there.
#pragma once

#include "base/buffer.h"

// Raise the number with any change to the struct, or to the formats of packing.h.
#define INPUTS_MARKER "libquiet inputs 1"

struct rule_inputs {
    char marker[sizeof INPUTS_MARKER];
    bool has_error;          // in the request or the files
    int64_t read_ms;         // when the first load began, or 0 before it
    struct buffer request;   // packed, as in packing.h
    struct buffer files;     // the same
    struct buffer variables; // LD_PRELOAD and QUIET_*, each as "NAME=value" and a NUL

    const _Atomic bool *is_active; // whether the shim filters; NULL in the relay
};

extern struct rule_inputs rule_inputs;

static inline bool is_input_variable(const char *entry) {
    return strncmp(entry, "QUIET_", strlen("QUIET_")) == 0 ||
           strncmp(entry, "LD_PRELOAD=", strlen("LD_PRELOAD=")) == 0;
}

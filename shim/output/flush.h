// Where a FILE's text leaves for its descriptor. The shim stands in for stdio's own system calls,
// so it sees every flush, whoever causes it.
#pragma once

#include "output/enqueue.h"
#include "output/segments.h"

// What the shim knows of a write that it has asked libc for.
struct flush {
    enum flush_reason reason;
    const struct segment *run; // describes text that does not come from the buffer; or NULL
    bool is_perror;        // which may write through a FILE and a descriptor of its own
};

static inline void use_caller_of(struct call *call, const struct segment *run) {
    if (run->caller == NULL && run->is_from_stack) {
        filtering_use_own_caller(call);
    } else {
        filtering_set_caller(call, run->caller);
    }
}

// Call once. Returns 0 or an errno value.
int flush_take_over_stdio(void);

// Does what fwrite would for an unbuffered FILE, with fewer frames between the printer and the
// queue.
size_t flush_unbuffered(FILE *file, struct text text);

// These work on the call's FILE, which it has locked. False, with errno set, if a write failed.
bool flush_passed(struct call *call, const struct segments *runs, enum flush_reason reason);
bool flush_all(struct call *call, enum flush_reason reason);
// Writes text that is not in the buffer, after the lines that have passed.
bool flush_with(struct call *call, const struct segments *runs, struct segment run, struct text text,
                enum flush_reason reason);

// Moves a FILE's text into its queue. The shim replaces the system calls in stdio's table of
// functions, so it sees every flush, whoever causes it.
#pragma once

#include "output/enqueue.h"

// What libc is printing for a hook that has suspended its guard. libc's writes come back to
// flush.c, which learns here that more is to follow, or why the FILE is being flushed.
struct libc_output {
    FILE *file;
    enum flush_reason reason;
    bool is_perror; // which may write through a FILE and a descriptor of its own
};

// Call once. Returns 0 or an errno value.
int flush_take_over_stdio(void);

// These work on the context's FILE, which must be locked. If a write fails they return false, and
// the guard will set errno.
bool flush_all(struct context *context, enum flush_reason reason);
// Flushes the lines that have passed.
bool flush_passed(struct context *context, enum flush_reason reason);
// The same, followed by text that is not in the buffer, as enqueue_own takes it.
bool flush_with(struct context *context, struct input extra, enum flush_reason reason);

// Does what fwrite would for an unbuffered FILE. Returns how much was written.
size_t flush_unbuffered(struct context *context, struct text text);

// Has libc convert and flush a wide FILE, which must be locked.
bool flush_wide(struct guard *guard, FILE *file, enum flush_reason reason);

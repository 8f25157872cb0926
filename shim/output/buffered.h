// Puts each thread's lines together in a buffered FILE. A line is filtered in the call that ends
// it, where its thread and its printer are known, and what passes waits in the FILE's own buffer.
//
// The FILE must be locked. False means that a write has failed, and the guard will set errno.
#pragma once

#include "output/context.h"

// Begins the context for the others. False if the text is left to libc, and filtered at its flush.
bool buffered_begin(struct context *context, struct guard *guard, FILE *file,
                    uintptr_t return_address);

// Adds the text of one call.
bool buffered_add(struct context *context, struct text text);

// Filters the bytes that no hook has seen. With `is_from_stack`, the calling code stored them.
bool buffered_add_unseen(struct context *context, bool is_from_stack);

// Filters the calling thread's unfinished line as a line.
void buffered_finish_line(struct context *context, bool thread_ends);

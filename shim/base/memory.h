// The shim's own allocator. Applications print from inside malloc and from signal handlers that
// interrupted it, so the write path cannot use theirs.
#pragma once

#include <stddef.h>

// These return NULL when memory runs out, and may change errno.
void *memory_allocate(size_t size);
void *memory_allocate_zeroed(size_t count, size_t size);
void *memory_resize(void *block, size_t size);
void memory_free(void *block);

// How many bytes of the block may be used: at least as many as were asked for.
size_t memory_capacity(const void *block);

void memory_after_fork(void);

// The kernel answers a bad pointer with EFAULT, where the shim would crash by reading it.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// Keeps errno. It makes a system call for each page that is in no object and not on the stack.
bool memory_can_be_read(const void *bytes, size_t length);

// Which memory a walk may read. A hand-made stack need not end in a proper frame, so what its words
// seem to point at may not exist.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    SMALLEST_PAGE = 4096
};

// Asks the kernel, so it cannot fault. Keeps errno.
bool stack_memory_is_readable(uintptr_t address);

// The end of the readable memory in which the stack pointer lies. It may stop short.
uintptr_t stack_memory_end(uintptr_t stack_pointer);

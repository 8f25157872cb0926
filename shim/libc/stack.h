// What the calling thread's stack shows. Nothing here allocates from the host or waits for dlopen.
#pragma once

#include "engine/host.h"

// Who is printing, or NULL. The result stays valid for good.
const struct caller *stack_caller(void);

struct stack_context {
    bool in_signal_handler;
    bool in_allocator;
};

struct stack_context stack_context(void);

// What the calling thread's stack shows. Nothing here allocates from the application or waits for
// dlopen.
#pragma once

#include "engine/callbacks.h"

// Who is printing, or NULL. The result stays valid for good. With `whole_stack`, it also names the
// shared objects beyond frames of the main program.
const struct caller *stack_caller(bool whole_stack);

// The innermost object that is neither the shim nor a runtime.
struct printer {
    const void *object; // an identity to compare, valid for good; NULL if unknown
    bool is_library;    // not the main program
};

// The hook's own return address often saves the walk. It may be 0.
struct printer stack_printer(uintptr_t hooks_return);

// True if the bytes lie in one readable segment of a loaded object.
bool stack_is_in_object(const void *start, size_t length);

struct stack_context {
    bool in_signal_handler;
    bool in_allocator;
};

struct stack_context stack_context(void);

// What the calling thread's stack shows. Nothing here allocates from the application or waits for
// dlopen.
#pragma once

#include "engine/callbacks.h"

// Who is printing, or NULL. The result stays valid for good. With `whole_stack`, it also names the
// shared objects beyond frames of the main program.
const struct caller *stack_caller(bool whole_stack);

// The same with the printer alone: there is one for each object. The hook's return address, which
// may be 0, saves the walk unless it lies in libc, libstdc++ or the like.
const struct caller *stack_innermost_caller(uintptr_t hooks_return);

// The innermost object that is not the shim, libc, libstdc++ or the like.
struct printer {
    const void *object; // an identity to compare, valid for good; NULL if unknown
    bool is_library;    // neither the main program nor a language's runtime
    bool is_language;   // a language's runtime, be it libpython or the program python3
};

// The hook's own return address often saves the walk. It may be 0.
struct printer stack_printer(uintptr_t hooks_return);

// True if the bytes lie in one readable segment of a loaded object.
bool stack_is_in_object(const void *start, size_t length);

// Where code without unwind tables hides the answer, the signal mask decides.
bool stack_is_in_signal_handler(void);

// Whether the application's malloc may be called. It could deadlock in a signal handler or inside
// the allocator, so this is false unless the stack rules out both.
bool stack_allows_allocation(void);

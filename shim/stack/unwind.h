// Walks the calling thread's stack outward. libgcc's unwinder will not do: it faults on a return
// address that leads nowhere, may take the loader's lock, and reads the tables anew for each frame.
#pragma once

#include "stack/objects.h"
#include "stack/unwind_table.h"

#include <stddef.h>

// What a return address says.
struct stack_frame {
    const struct object_name *object; // NULL if it lies in none
    struct frame_layout layout;
    bool is_signal_return;
    bool is_allocator;
};

struct unwinder {
    const struct stack_frame *stack_frame;
    uintptr_t return_address;
    uintptr_t stack_pointer;
    uintptr_t saved[SAVED_REGISTERS]; // the address of each register's value; 0 if it is lost
    uintptr_t readable_start;
    uintptr_t readable_size;
    size_t frames_left;
    struct loaded_object object; // the latest that was looked up
    const struct object_name *object_name;
    struct stack_frame looked_up; // one that was not known
    struct registers first;
};

void unwind_from_first(struct unwinder *unwinder);

// The first frame is the one of the function that calls this, which must not return meanwhile.
__attribute__((always_inline)) static inline void unwind_begin(struct unwinder *unwinder) {
    registers_capture(&unwinder->first);
    unwind_from_first(unwinder);
}

// The object that a return address lies in, with no walk; or NULL.
const struct object_name *unwind_object_at(uintptr_t return_address);

// Moves `frame` on to its caller. False at the end of the stack, in code without unwind tables, and
// at a signal handler's return: what the handler interrupted did not call it.
bool unwind_next(struct unwinder *unwinder);

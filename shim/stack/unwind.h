// Walks the calling thread's stack outward. libgcc's unwinder will not do: it faults on a return
// address that leads nowhere, may take the loader's lock, and reads the tables anew for each frame.
//
// Everything here is inlined, so that the compiler can keep the unwinder in registers.
#pragma once

#include "libc/symbols.h"
#include "stack/frames.h"
#include "stack/readable.h"

#include <string.h>

enum {
    MAX_FRAMES = 8192
};

// The part of a walk's state that has to be in memory.
struct unwind_memory {
    struct registers first;
    struct stack_frame uncached;
};

struct unwinder {
    const struct stack_frame *frame;
    uintptr_t stack_pointer;
    // Where the values that these registers have in `frame` are stored; 0 if they are lost.
    uintptr_t frame_pointer_at;
    uintptr_t base_pointer_at;
    uintptr_t readable_start;
    uintptr_t readable_size;
    size_t frames_left;
    struct stack_frame *uncached;
};

// The first frame is that of the function that calls this, which must not return meanwhile.
__attribute__((always_inline)) static inline struct unwinder
unwind_begin(struct unwind_memory *memory) {
    registers_capture(&memory->first);
    const uintptr_t *values = memory->first.values;
    const uintptr_t stack_pointer = values[REGISTER_STACK];
    return (struct unwinder){
        .frame = frame_find(&memory->uncached, values[REGISTER_RETURN]),
        .stack_pointer = stack_pointer,
        .frame_pointer_at = (uintptr_t)&values[REGISTER_FRAME],
        .base_pointer_at = (uintptr_t)&values[REGISTER_BASE],
        .readable_start = stack_pointer,
        .readable_size = stack_memory_end(stack_pointer) - stack_pointer - sizeof(uintptr_t),
        .frames_left = MAX_FRAMES,
        .uncached = &memory->uncached,
    };
}

// Gives 0 for a word that cannot be read, which leads to nothing else that can.
__attribute__((always_inline)) static inline uintptr_t unwind_read(struct unwinder *unwinder,
                                                                   uintptr_t address) {
    uintptr_t word = 0;
    if (__builtin_expect(address - unwinder->readable_start > unwinder->readable_size, 0)) {
        if (address < SMALLEST_PAGE || address % sizeof word != 0 ||
            !stack_memory_is_readable(address)) {
            return 0;
        }
        unwinder->readable_start = address & ~(uintptr_t)(SMALLEST_PAGE - 1);
        unwinder->readable_size = SMALLEST_PAGE - sizeof word;
    }
    memcpy(&word, pointer_at(address), sizeof word);
    return word;
}

// Where the caller's value of a register is stored, once `stack_pointer` is the caller's.
__attribute__((always_inline)) static inline uintptr_t unwind_locate(struct unwinder *unwinder,
                                                                     enum unwind_register which,
                                                                     uintptr_t if_unchanged,
                                                                     bool is_plain) {
    const struct frame_layout *layout = &unwinder->frame->layout;
    const uintptr_t offset = (uintptr_t)layout->saved_offsets[which];
    if (which != REGISTER_RETURN && layout->saved_at[which] == SAVED_NOWHERE) {
        return if_unchanged;
    }
    if (is_plain || layout->saved_at[which] == SAVED_AT_TOP) {
        return unwinder->stack_pointer + offset;
    }
    return layout->saved_at[which] == SAVED_AT_FRAME_POINTER
               ? unwind_read(unwinder, unwinder->frame_pointer_at) + offset
               : 0;
}

// Restores the caller's registers, and returns the return address. `is_plain` is a constant at each
// call, so that the usual frame is passed without the tests that only others need.
__attribute__((always_inline)) static inline uintptr_t unwind_step(struct unwinder *unwinder,
                                                                   bool is_plain) {
    const struct frame_layout *layout = &unwinder->frame->layout;
    uintptr_t top = unwinder->stack_pointer;
    if (!is_plain && layout->top_register != REGISTER_STACK) {
        top = unwind_read(unwinder, layout->top_register == REGISTER_FRAME
                                        ? unwinder->frame_pointer_at
                                        : unwinder->base_pointer_at);
    }
    top += (uintptr_t)layout->top_offset;
    unwinder->stack_pointer = !is_plain && layout->top_is_stored ? unwind_read(unwinder, top) : top;

    // The frame pointer comes last, as the others may be found through it.
    const uintptr_t return_address =
        unwind_read(unwinder, unwind_locate(unwinder, REGISTER_RETURN, 0, is_plain));
    unwinder->base_pointer_at =
        unwind_locate(unwinder, REGISTER_BASE, unwinder->base_pointer_at, is_plain);
    unwinder->frame_pointer_at =
        unwind_locate(unwinder, REGISTER_FRAME, unwinder->frame_pointer_at, is_plain);
    return without_signature(return_address);
}

// Moves `frame` on to its caller. False at the end of the stack, in code without unwind tables, and
// at a signal handler's return: what the handler interrupted did not call it.
__attribute__((always_inline)) static inline bool unwind_next(struct unwinder *unwinder) {
    const struct frame_layout *layout = &unwinder->frame->layout;
    uintptr_t return_address = 0;
    if (__builtin_expect(layout->is_plain, 1)) {
        return_address = unwind_step(unwinder, true);
    } else if (layout->top_register != REGISTER_OTHER) {
        return_address = unwind_step(unwinder, false);
    }
    if (__builtin_expect(return_address == 0 || --unwinder->frames_left == 0, 0)) {
        return false;
    }
    unwinder->frame = frame_find(unwinder->uncached, return_address);
    return true;
}

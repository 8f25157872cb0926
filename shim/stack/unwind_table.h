// Reads an object's unwind tables (.eh_frame_hdr and .eh_frame, in DWARF's terms).
#pragma once

#include "stack/unwind_machine.h"

#include <stdbool.h>

enum saved_at {
    SAVED_NOWHERE, // the register still holds the caller's value
    SAVED_AT_TOP,  // at an offset from the frame's top
    SAVED_AT_FRAME_POINTER,
    SAVED_UNKNOWN,
};

// How to get from a frame to its caller's. A frame's top (DWARF's CFA) is its caller's stack
// pointer.
struct frame_layout {
    int32_t top_offset;
    int32_t saved_offsets[SAVED_REGISTERS];
    uint8_t top_register; // REGISTER_OTHER if the caller cannot be found
    bool is_plain;        // the frame has a fixed size, and what it saves is at its top
    bool is_outermost;    // the tables say that the thread has no further frame
    bool top_is_stored;   // register and offset give the place where the top is stored
    uint8_t saved_at[SAVED_REGISTERS];
};

struct unwind_entry {
    uintptr_t function;
    bool is_signal_return;
    struct frame_layout layout;
};

// False if the tables do not cover this instruction. `index` may be NULL.
bool unwind_table_find(const void *index, uintptr_t address, struct unwind_entry *entry);

// What a return address says about its stack frame. Reading the unwind tables is slow, so the
// answers are cached. Entries are never changed or freed, and readers need no lock.
#pragma once

#include "stack/objects.h"
#include "stack/unwind_table.h"

#include <stddef.h>

struct stack_frame {
    const struct stack_frame *next; // in the cache's bucket
    uintptr_t return_address;
    struct object_name *object; // NULL if the address lies in none
    struct frame_layout layout;
    bool is_signal_return;
    bool is_allocator; // the function is malloc, free or one of their kind
    // After a dlclose, another library may be loaded at the same address. So a cached frame of a
    // library that can be unloaded counts only while the name and the table entry are the same.
    uint32_t table_entry;
    uint32_t fingerprint; // of that entry; 0 if the object cannot be unloaded
};

// Working memory for the look-ups of one walk.
struct frame_finder {
    struct loaded_object object;     // the latest that was found
    struct object_name *object_name; // its name, if that has been checked
    struct stack_frame uncached;
};

static inline void frame_finder_begin(struct frame_finder *finder) {
    finder->object.start = 0;
    finder->object.end = 0;
}

enum {
    FRAME_BUCKET_BITS = 9
};

extern const struct stack_frame *_Atomic frame_cache[1 << FRAME_BUCKET_BITS];

static inline size_t frame_bucket_of(uintptr_t return_address) {
    return (uint32_t)return_address * 0x9E3779B1U >> (32 - FRAME_BUCKET_BITS);
}

// The part of frame_find that has to ask the loader.
const struct stack_frame *frame_find_slowly(struct frame_finder *finder, uintptr_t return_address);

// Never NULL. The result is valid until the finder is used again.
static inline const struct stack_frame *frame_find(struct frame_finder *finder,
                                                   uintptr_t return_address) {
    const struct stack_frame *frame = frame_cache[frame_bucket_of(return_address)];
    while (frame != NULL && __builtin_expect(frame->return_address != return_address, 0)) {
        frame = frame->next;
    }
    if (__builtin_expect(frame != NULL && frame->fingerprint == 0, 1)) {
        return frame;
    }
    return frame_find_slowly(finder, return_address);
}

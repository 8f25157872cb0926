// What a return address says about its stack frame. Reading the unwind tables is slow, so the
// answers are cached. Entries are never freed, and readers need no lock.
#pragma once

#include "stack/objects.h"
#include "stack/unwind_table.h"

#include <stdatomic.h>
#include <stddef.h>

struct stack_frame {
    struct stack_frame *next; // in the cache's bucket
    uintptr_t return_address;
    struct object_name *object; // NULL if the address lies in none
    struct frame_layout layout;
    bool is_signal_return;
    bool is_allocator; // the function is malloc, free or one of their kind
    // After a dlclose, another library may be loaded at the same address. So a cached frame is read
    // again once `frame_unloads` has passed this.
    _Atomic uint32_t valid_until;
};

enum {
    FRAME_BUCKET_BITS = 9
};

extern struct stack_frame *_Atomic frame_cache[1 << FRAME_BUCKET_BITS];
extern _Atomic uint32_t frame_unloads;

// Call after each dlclose.
static inline void frames_note_unload(void) {
    frame_unloads++;
}

static inline size_t frame_bucket_of(uintptr_t return_address) {
    return (uint32_t)return_address * 0x9E3779B1U >> (32 - FRAME_BUCKET_BITS);
}

// The part of frame_find that reads the unwind tables.
const struct stack_frame *frame_read(struct stack_frame *uncached, uintptr_t return_address);

// Never NULL. The result may be `uncached`, which is then filled in.
static inline const struct stack_frame *frame_find(struct stack_frame *uncached,
                                                   uintptr_t return_address) {
    for (const struct stack_frame *frame = frame_cache[frame_bucket_of(return_address)];
         frame != NULL; frame = frame->next) {
        if (__builtin_expect(frame->return_address == return_address &&
                                 frame->valid_until >= frame_unloads,
                             1)) {
            return frame;
        }
    }
    return frame_read(uncached, return_address);
}

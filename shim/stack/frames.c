#include "stack/frames.h"

#include "base/memory.h"
#include "libc/symbols.h"
#include "stack/readable.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_CACHED = 16384
};

struct stack_frame *_Atomic frame_cache[1 << FRAME_BUCKET_BITS];
_Atomic uint32_t frame_unloads;
static _Atomic size_t cached_count;

static void add_to_cache(const struct stack_frame *frame) {
    struct stack_frame *copy = cached_count++ < MAX_CACHED ? memory_allocate(sizeof *copy) : NULL;
    if (copy != NULL) {
        struct stack_frame *_Atomic *bucket = &frame_cache[frame_bucket_of(frame->return_address)];
        *copy = *frame;
        copy->next = *bucket;
        while (!atomic_compare_exchange_weak(bucket, &copy->next, copy)) {
        }
    }
}

static bool is_allocator(uintptr_t function) {
    return function == (uintptr_t)malloc || function == (uintptr_t)calloc ||
           function == (uintptr_t)realloc || function == (uintptr_t)free ||
           function == (uintptr_t)posix_memalign || function == (uintptr_t)aligned_alloc;
}

// The code that a handler returns to is in no table if the kernel or a runtime supplies it.
static bool looks_like_signal_return(uintptr_t address) {
    const size_t length = sizeof SIGNAL_RETURN - 1;
    return stack_memory_is_readable(address) && stack_memory_is_readable(address + length - 1) &&
           memcmp(pointer_at(address), SIGNAL_RETURN, length) == 0;
}

// False if the frame is not worth caching, as the address lies in no object.
static bool read_tables(struct stack_frame *frame, uintptr_t return_address) {
    // A return address can lie just past the function that made the call.
    const uintptr_t address = return_address - 1;
    const uint32_t unloads = frame_unloads;
    struct loaded_object object;
    const bool is_in_object = object_find(address, &object);
    *frame = (struct stack_frame){
        .return_address = return_address,
        .object = is_in_object ? object_name_of(&object) : NULL,
        .layout = {.top_register = REGISTER_OTHER},
        .valid_until = is_in_object && object_is_permanent(&object) ? UINT32_MAX : unloads};
    struct unwind_entry entry;
    const bool has_entry =
        frame->object != NULL && unwind_table_find(object.unwind_index, address, &entry);
    frame->is_signal_return =
        has_entry ? entry.is_signal_return : looks_like_signal_return(return_address);
    if (frame->is_signal_return) {
        frame->object = NULL;
    } else if (has_entry) {
        frame->layout = entry.layout;
        frame->is_allocator = is_allocator(entry.function);
    }
    return is_in_object;
}

static bool is_same_layout(const struct frame_layout *one, const struct frame_layout *other) {
    return one->top_offset == other->top_offset && one->top_register == other->top_register &&
           one->is_plain == other->is_plain && one->is_outermost == other->is_outermost &&
           one->top_is_stored == other->top_is_stored &&
           memcmp(one->saved_offsets, other->saved_offsets, sizeof one->saved_offsets) == 0 &&
           memcmp(one->saved_at, other->saved_at, sizeof one->saved_at) == 0;
}

static bool is_same(const struct stack_frame *one, const struct stack_frame *other) {
    return one->return_address == other->return_address && one->object == other->object &&
           is_same_layout(&one->layout, &other->layout);
}

__attribute__((noinline)) const struct stack_frame *frame_read(struct stack_frame *uncached,
                                                               uintptr_t return_address) {
    if (!read_tables(uncached, return_address)) {
        return uncached;
    }
    struct stack_frame *cached = frame_cache[frame_bucket_of(return_address)];
    while (cached != NULL && !is_same(cached, uncached)) {
        cached = cached->next;
    }
    if (cached != NULL) {
        cached->valid_until = uncached->valid_until;
    } else {
        add_to_cache(uncached);
    }
    return uncached;
}

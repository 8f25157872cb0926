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

const struct stack_frame *_Atomic frame_cache[1 << FRAME_BUCKET_BITS];
static _Atomic size_t cached_count;

static void add_to_cache(const struct stack_frame *frame) {
    struct stack_frame *copy = cached_count++ < MAX_CACHED ? memory_allocate(sizeof *copy) : NULL;
    if (copy != NULL) {
        const struct stack_frame *_Atomic *bucket =
            &frame_cache[frame_bucket_of(frame->return_address)];
        *copy = *frame;
        copy->next = *bucket;
        while (!atomic_compare_exchange_weak(bucket, &copy->next, copy)) {
        }
    }
}

// A return address can lie just past the function that made the call.
static uintptr_t call_address(uintptr_t return_address) {
    return return_address - 1;
}

static bool find_object(struct frame_finder *finder, uintptr_t address) {
    struct loaded_object *object = &finder->object;
    if (address >= object->start && address < object->end) {
        return true;
    }
    finder->object_name = NULL;
    if (!object_find(address, object)) {
        object->end = 0;
    }
    return object->end != 0;
}

static bool is_still_loaded(struct frame_finder *finder, const struct stack_frame *frame) {
    if (!find_object(finder, call_address(frame->return_address)) ||
        (finder->object_name != frame->object &&
         !object_has_name(&finder->object, frame->object))) {
        return false;
    }
    finder->object_name = frame->object;
    return unwind_table_fingerprint(finder->object.unwind_index, frame->table_entry) ==
           frame->fingerprint;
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

__attribute__((noinline)) static void read_tables(struct frame_finder *finder,
                                                  uintptr_t return_address) {
    const uintptr_t address = call_address(return_address);
    const struct loaded_object *object = find_object(finder, address) ? &finder->object : NULL;
    struct stack_frame *frame = &finder->uncached;
    *frame = (struct stack_frame){.return_address = return_address,
                                  .object = object != NULL ? object_name_of(object) : NULL,
                                  .layout = {.top_register = REGISTER_OTHER}};
    struct unwind_entry entry;
    const bool has_entry =
        frame->object != NULL && unwind_table_find(object->unwind_index, address, &entry);
    frame->is_signal_return =
        has_entry ? entry.is_signal_return : looks_like_signal_return(return_address);
    if (frame->is_signal_return) {
        frame->object = NULL;
    } else if (has_entry) {
        frame->layout = entry.layout;
        frame->is_allocator = is_allocator(entry.function);
    }
    if (object != NULL && object_is_permanent(object)) {
        add_to_cache(frame);
    } else if (has_entry && frame->object != NULL) {
        frame->table_entry = entry.number;
        frame->fingerprint = unwind_table_fingerprint(object->unwind_index, entry.number);
        add_to_cache(frame);
    }
}

__attribute__((noinline)) const struct stack_frame *frame_find_slowly(struct frame_finder *finder,
                                                                      uintptr_t return_address) {
    for (const struct stack_frame *frame = frame_cache[frame_bucket_of(return_address)];
         frame != NULL; frame = frame->next) {
        if (frame->return_address == return_address &&
            (frame->fingerprint == 0 || is_still_loaded(finder, frame))) {
            return frame;
        }
    }
    read_tables(finder, return_address);
    return &finder->uncached;
}

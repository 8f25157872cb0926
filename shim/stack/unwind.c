#include "stack/unwind.h"

#include "base/memory.h"
#include "stack/readable.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_FRAMES = 8192,
    MAX_KNOWN = 16384,
    BUCKET_BITS = 9,
};

// Another library may since have been loaded at the same address. So a frame of one that can be
// unloaded is believed only while the name and the table entry there are the same.
struct proof {
    uint32_t entry;
    uint32_t fingerprint; // 0 if no proof is needed
};

// Never changed or freed, so readers need neither a lock nor a copy.
struct known_frame {
    const struct known_frame *next;
    uintptr_t return_address;
    struct stack_frame stack_frame;
    struct proof proof;
};

static const struct known_frame *_Atomic known_frames[1 << BUCKET_BITS];
static _Atomic size_t known_count;

static const struct known_frame *_Atomic *bucket_of(uintptr_t return_address) {
    return &known_frames[return_address * 0x9E3779B97F4A7C15 >> (64 - BUCKET_BITS)];
}

static void remember(uintptr_t return_address, const struct stack_frame *stack_frame,
                     struct proof proof) {
    struct known_frame *known = known_count++ < MAX_KNOWN ? memory_allocate(sizeof *known) : NULL;
    if (known != NULL) {
        const struct known_frame *_Atomic *bucket = bucket_of(return_address);
        *known = (struct known_frame){*bucket, return_address, *stack_frame, proof};
        while (!atomic_compare_exchange_weak(bucket, &known->next, known)) {
        }
    }
}

// A return address can lie just past the function that made the call.
static uintptr_t call_address(const struct unwinder *unwinder) {
    return unwinder->return_address - 1;
}

static bool find_object(struct unwinder *unwinder) {
    struct loaded_object *object = &unwinder->object;
    if (call_address(unwinder) >= object->start && call_address(unwinder) < object->end) {
        return true;
    }
    unwinder->object_name = NULL;
    if (!object_find(call_address(unwinder), object)) {
        object->end = 0;
    }
    return object->end != 0;
}

__attribute__((noinline)) static bool holds(struct unwinder *unwinder,
                                            const struct known_frame *known) {
    const struct object_name *name = known->stack_frame.object;
    if (!find_object(unwinder) ||
        (unwinder->object_name != name && !object_has_name(&unwinder->object, name))) {
        return false;
    }
    unwinder->object_name = name;
    return unwind_table_fingerprint(unwinder->object.unwind_index, known->proof.entry) ==
           known->proof.fingerprint;
}

static bool is_allocator(uintptr_t function) {
    return function == (uintptr_t)malloc || function == (uintptr_t)calloc ||
           function == (uintptr_t)realloc || function == (uintptr_t)free ||
           function == (uintptr_t)posix_memalign || function == (uintptr_t)aligned_alloc;
}

// The kernel's own, and those of some runtimes, are in no table.
static bool looks_like_signal_return(uintptr_t address) {
    const size_t length = sizeof SIGNAL_RETURN - 1;
    return stack_memory_is_readable(address) && stack_memory_is_readable(address + length - 1) &&
           memcmp(pointer_to(address), SIGNAL_RETURN, length) == 0;
}

__attribute__((noinline)) static void look_up_frame(struct unwinder *unwinder) {
    struct stack_frame *stack_frame = &unwinder->looked_up;
    unwinder->stack_frame = stack_frame;
    const struct loaded_object *object = find_object(unwinder) ? &unwinder->object : NULL;
    *stack_frame = (struct stack_frame){.object = object != NULL ? object_name_of(object) : NULL,
                                        .layout = {.top_register = REGISTER_OTHER}};
    struct unwind_entry entry;
    const bool has_entry = stack_frame->object != NULL &&
                           unwind_table_find(object->unwind_index, call_address(unwinder), &entry);
    stack_frame->is_signal_return =
        has_entry ? entry.is_signal_return : looks_like_signal_return(unwinder->return_address);
    if (stack_frame->is_signal_return) {
        stack_frame->object = NULL;
    } else if (has_entry) {
        stack_frame->layout = entry.layout;
        stack_frame->is_allocator = is_allocator(entry.function);
    }
    if (object != NULL && object_is_permanent(object)) {
        remember(unwinder->return_address, stack_frame, (struct proof){0});
    } else if (has_entry && stack_frame->object != NULL) {
        const uint32_t fingerprint = unwind_table_fingerprint(object->unwind_index, entry.number);
        remember(unwinder->return_address, stack_frame, (struct proof){entry.number, fingerprint});
    }
}

static inline void find_frame(struct unwinder *unwinder) {
    const uintptr_t address = unwinder->return_address;
    for (const struct known_frame *known = *bucket_of(address); known != NULL;
         known = known->next) {
        if (known->return_address == address &&
            (known->proof.fingerprint == 0 || holds(unwinder, known))) {
            unwinder->stack_frame = &known->stack_frame;
            return;
        }
    }
    look_up_frame(unwinder);
}

__attribute__((noinline)) static bool make_readable(struct unwinder *unwinder, uintptr_t address) {
    const uintptr_t page = address & ~(uintptr_t)(SMALLEST_PAGE - 1);
    if (page == 0 || address % sizeof address != 0 || !stack_memory_is_readable(address)) {
        return false;
    }
    unwinder->readable_start = page;
    unwinder->readable_size = SMALLEST_PAGE - sizeof address;
    return true;
}

// 0 if it cannot be read, which leads to nothing else that can.
static inline uintptr_t word_at(struct unwinder *unwinder, uintptr_t address) {
    uintptr_t word = 0;
    if (address - unwinder->readable_start <= unwinder->readable_size ||
        make_readable(unwinder, address)) {
        memcpy(&word, pointer_to(address), sizeof word);
    }
    return word;
}

static inline uintptr_t top_of_frame(struct unwinder *unwinder) {
    const struct frame_layout *layout = &unwinder->stack_frame->layout;
    const uintptr_t base = layout->top_register == REGISTER_STACK
                               ? unwinder->stack_pointer
                               : word_at(unwinder, unwinder->saved[layout->top_register]);
    const uintptr_t sum = base + (uintptr_t)layout->top_offset;
    return layout->top_is_stored ? word_at(unwinder, sum) : sum;
}

static inline void note_saved(struct unwinder *unwinder, enum unwind_register which) {
    const struct frame_layout *layout = &unwinder->stack_frame->layout;
    const uintptr_t offset = (uintptr_t)layout->saved_offsets[which];
    if (layout->saved_at[which] == SAVED_AT_TOP) {
        unwinder->saved[which] = unwinder->stack_pointer + offset;
    } else if (layout->saved_at[which] != SAVED_NOWHERE) {
        unwinder->saved[which] = layout->saved_at[which] == SAVED_AT_FRAME_POINTER
                                     ? word_at(unwinder, unwinder->saved[REGISTER_FRAME]) + offset
                                     : 0;
    }
}

void unwind_from_first(struct unwinder *unwinder) {
    const uintptr_t *values = unwinder->first.values;
    unwinder->return_address = values[REGISTER_RETURN];
    unwinder->stack_pointer = values[REGISTER_STACK];
    unwinder->saved[REGISTER_FRAME] = (uintptr_t)&values[REGISTER_FRAME];
    unwinder->saved[REGISTER_BASE] = (uintptr_t)&values[REGISTER_BASE];
    unwinder->readable_start = unwinder->stack_pointer;
    unwinder->readable_size =
        stack_memory_end(unwinder->stack_pointer) - unwinder->stack_pointer - sizeof(uintptr_t);
    unwinder->frames_left = MAX_FRAMES;
    unwinder->object.start = 0;
    unwinder->object.end = 0;
    find_frame(unwinder);
}

const struct object_name *unwind_object_at(uintptr_t return_address) {
    struct unwinder unwinder;
    unwinder.return_address = return_address;
    unwinder.object.start = 0;
    unwinder.object.end = 0;
    find_frame(&unwinder);
    return unwinder.stack_frame->object;
}

bool unwind_next(struct unwinder *unwinder) {
    if (unwinder->stack_frame->layout.top_register == REGISTER_OTHER ||
        --unwinder->frames_left == 0) {
        return false;
    }
    unwinder->stack_pointer = top_of_frame(unwinder);
    // The frame pointer comes last, as the others may be found through it.
    note_saved(unwinder, REGISTER_RETURN);
    note_saved(unwinder, REGISTER_BASE);
    note_saved(unwinder, REGISTER_FRAME);
    unwinder->return_address =
        without_signature(word_at(unwinder, unwinder->saved[REGISTER_RETURN]));
    if (unwinder->return_address == 0) {
        return false;
    }
    find_frame(unwinder);
    return true;
}

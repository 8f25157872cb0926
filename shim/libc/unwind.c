#include "libc/unwind.h"

#include "libc/stack_memory.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_FRAMES = 8192,
    CACHE_BITS = 9,
};

// Another library may since have been loaded at the same address. So a frame of one that can be
// unloaded is believed only while the name and the table entry there are the same.
struct proof {
    uint32_t entry;
    uint32_t fingerprint; // 0 if no proof is needed
};

// Readers take no lock. They copy a slot, and check that its version stayed the same.
struct slot {
    _Alignas(64) _Atomic uint32_t version; // odd while it is being written
    _Atomic uintptr_t return_address;
    struct frame frame;
    struct proof proof;
};

// Each return address has two neighbouring slots to choose from.
static struct slot cache[1 << CACHE_BITS];

static size_t slot_for(uintptr_t return_address) {
    return return_address * 0x9E3779B97F4A7C15 >> (64 - CACHE_BITS);
}

static inline bool recall(uintptr_t return_address, struct frame *frame, struct proof *proof) {
    const size_t first = slot_for(return_address);
    const struct slot *slot = &cache[first];
    if (atomic_load_explicit(&slot->return_address, memory_order_relaxed) != return_address) {
        slot = &cache[first ^ 1];
    }
    const uint32_t version = atomic_load_explicit(&slot->version, memory_order_acquire);
    const uintptr_t found = atomic_load_explicit(&slot->return_address, memory_order_relaxed);
    *frame = slot->frame;
    *proof = slot->proof;
    atomic_thread_fence(memory_order_acquire);
    return found == return_address &&
           atomic_load_explicit(&slot->version, memory_order_relaxed) == (version & ~1U);
}

static void remember(uintptr_t return_address, const struct frame *frame, struct proof proof) {
    struct slot *slot = &cache[slot_for(return_address)];
    struct slot *other = &cache[slot_for(return_address) ^ 1];
    if (slot->return_address != return_address &&
        (other->return_address == return_address || other->version < slot->version)) {
        slot = other;
    }
    uint32_t version = slot->version & ~1U;
    if (atomic_compare_exchange_strong(&slot->version, &version, version + 1)) {
        atomic_thread_fence(memory_order_release);
        slot->return_address = return_address;
        slot->frame = *frame;
        slot->proof = proof;
        slot->version = version + 2;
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

__attribute__((noinline)) static bool holds(struct unwinder *unwinder, struct proof proof) {
    const struct object_name *name = unwinder->frame.object;
    if (!find_object(unwinder) ||
        (unwinder->object_name != name && !object_has_name(&unwinder->object, name))) {
        return false;
    }
    unwinder->object_name = name;
    return unwind_table_fingerprint(unwinder->object.unwind_index, proof.entry) ==
           proof.fingerprint;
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
    struct frame *frame = &unwinder->frame;
    const struct loaded_object *object = find_object(unwinder) ? &unwinder->object : NULL;
    *frame = (struct frame){.object = object != NULL ? object_name_of(object) : NULL,
                            .layout = {.top_register = REGISTER_OTHER}};
    struct unwind_entry entry;
    const bool has_entry = frame->object != NULL &&
                           unwind_table_find(object->unwind_index, call_address(unwinder), &entry);
    frame->is_signal_return =
        has_entry ? entry.is_signal_return : looks_like_signal_return(unwinder->return_address);
    if (frame->is_signal_return) {
        frame->object = NULL;
    } else if (has_entry) {
        frame->layout = entry.layout;
        frame->is_allocator = is_allocator(entry.function);
    }
    if (object != NULL && object_is_permanent(object)) {
        remember(unwinder->return_address, frame, (struct proof){0});
    } else if (has_entry && frame->object != NULL) {
        const uint32_t fingerprint = unwind_table_fingerprint(object->unwind_index, entry.number);
        remember(unwinder->return_address, frame, (struct proof){entry.number, fingerprint});
    }
}

static inline void find_frame(struct unwinder *unwinder) {
    struct proof proof;
    if (!recall(unwinder->return_address, &unwinder->frame, &proof) ||
        (proof.fingerprint != 0 && !holds(unwinder, proof))) {
        look_up_frame(unwinder);
    }
}

__attribute__((noinline)) static bool make_readable(struct unwinder *unwinder, uintptr_t address) {
    const uintptr_t page = address & ~(uintptr_t)(SMALLEST_PAGE - 1);
    if (page == 0 || address % sizeof address != 0 || !stack_memory_is_readable(page)) {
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
    const struct frame_layout *layout = &unwinder->frame.layout;
    const uintptr_t base = layout->top_register == REGISTER_STACK
                               ? unwinder->stack_pointer
                               : word_at(unwinder, unwinder->saved[layout->top_register]);
    const uintptr_t sum = base + (uintptr_t)layout->top_offset;
    return layout->top_is_stored ? word_at(unwinder, sum) : sum;
}

static inline void note_saved(struct unwinder *unwinder, enum unwind_register which) {
    const struct frame_layout *layout = &unwinder->frame.layout;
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
    unwinder->frames_left = MOST_FRAMES;
    unwinder->object.start = 0;
    unwinder->object.end = 0;
    find_frame(unwinder);
}

bool unwind_next(struct unwinder *unwinder) {
    if (unwinder->frame.layout.top_register == REGISTER_OTHER || --unwinder->frames_left == 0) {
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

// The loaded object in which an address on the stack lies. This takes no lock: the thread that
// holds the loader's may be waiting for the FILE that this one prints to.
#pragma once

#include "engine/runtimes.h"

#include <stdbool.h>
#include <stdint.h>

// There is one for each file name, and it outlives the object, whose line may still be held.
struct object_name {
    const char *text; // without folders; "" for the program
    enum object_kind kind;
    bool is_language;     // a language's runtime, whether that is a shared object or the program
    bool supplies_malloc; // in place of libc's
    // The caller that consists of this object alone. stack.c fills it in when it is first needed.
    const struct caller *_Atomic alone;
};

struct loaded_object {
    const struct link_map *map;
    uintptr_t start;
    uintptr_t end;
    const void *unwind_index; // .eh_frame_hdr, or NULL
};

bool object_find(uintptr_t address, struct loaded_object *object);
// As above, but `start` and `end` are those of one readable segment.
bool object_find_segment(uintptr_t address, struct loaded_object *object);

// NULL when there is no room for another name.
struct object_name *object_name_of(const struct loaded_object *object);

// True only if the object can never be unloaded.
bool object_is_permanent(const struct loaded_object *object);

// The functions that the hooks stand in front of: libc's, or those of the next preloaded library.
#pragma once

#include "libc/declarations.h"

#include <link.h>
#include <stdatomic.h>
#include <stdbool.h>

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
// NULL where this glibc is too old to have the function.
struct real_functions {
#define FORWARDING(name) __typeof__(name) *(name);
#define HOOK(name)
#define VERSIONED(name) __typeof__(hook_##name) *(name);
#include "libc/hook_list.h"
};
#pragma GCC diagnostic pop

extern struct real_functions real_table;
extern _Atomic bool real_table_is_filled;

// All at once and early: later, another thread may be changing the list of loaded objects.
void real_fill_table(void);

// Other libraries' constructors can call a hook before the shim's own has run.
static inline const struct real_functions *real(void) {
    if (__builtin_expect(!atomic_load_explicit(&real_table_is_filled, memory_order_acquire), 0)) {
        real_fill_table();
    }
    return &real_table;
}

// True when the library was preloaded or linked, so that the loader binds libc's names to the
// hooks. When it was opened later, or only another library needs it, it has to be attached.
bool library_is_ahead_of_libc(void);

// The copy of this library that was loaded first, if that is not this one. That copy does the work.
const struct link_map *library_first_copy(void);

static inline bool library_is_second_copy(void) {
    return library_first_copy() != NULL;
}

// Whether some real function is another library's, which will itself look for the next.
bool real_includes_interposer(void);

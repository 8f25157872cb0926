// The functions that the hooks stand in front of: libc's, or those of the next preloaded library.
#pragma once

#include "libc/declarations.h"

#include <stdatomic.h>
#include <stdbool.h>

// NULL where this glibc is too old to have the function.
struct real_functions {
#define FORWARDING(name) __typeof__(name) *(name);
#define HOOK(name)
#define VERSIONED(name) __typeof__(hook_##name) *(name);
#include "libc/hook_list.h"
};

extern struct real_functions real_table;
extern _Atomic bool real_table_is_filled;

// All at once and early: a later dlsym would wait for another thread's dlopen.
void real_fill_table(void);

// Other libraries' constructors can call a hook before the shim's own has run.
static inline const struct real_functions *real(void) {
    if (__builtin_expect(!atomic_load_explicit(&real_table_is_filled, memory_order_acquire), 0)) {
        real_fill_table();
    }
    return &real_table;
}

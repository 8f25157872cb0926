// Tells whether the process has a single thread, which then needs no locks.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// Weak, as glibc has it only since 2.32.
extern char __libc_single_threaded __attribute__((weak));

static inline bool libc_counts_threads(void) {
    return &__libc_single_threaded != NULL;
}

// True only if it is sure that no second thread exists, the shim's timer included.
static inline bool thread_is_alone(void) {
    return libc_counts_threads() && __libc_single_threaded != 0;
}

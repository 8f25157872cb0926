// Sleeping on a word. Unlike libc's waits, these are not cancellation points.
#pragma once

#include "base/kernel.h"

#include <linux/futex.h>
#include <stdint.h>
#include <time.h>
#include <unistd.h>

// Returns at once if the word no longer holds `expected`.
static inline void futex_wait(_Atomic uint32_t *word, uint32_t expected, int milliseconds) {
    const struct timespec limit = {milliseconds / 1000, (milliseconds % 1000) * 1000000L};
    kernel_syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, expected, &limit);
}

static inline void futex_wake(_Atomic uint32_t *word) {
    kernel_syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, 1);
}

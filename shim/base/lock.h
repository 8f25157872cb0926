// A lock that cannot hang its application: every wait has a limit, a thread that meets its own lock
// is turned away, and a thread that leaves by longjmp or cancellation can give back all that it
// holds.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

// The timeout for a lock that is only ever held for a moment.
enum {
    LOCK_TIMEOUT_MS = 2000
};

// All zeros is a free lock.
struct lock {
    _Atomic uint32_t holder;
};

bool lock_try_acquire(struct lock *lock);
bool lock_acquire(struct lock *lock, int milliseconds);

bool lock_is_held(const struct lock *lock);

// Locks are given back in the reverse order of taking.
void lock_release(struct lock *lock);
void lock_release_all(void);

// For the child of a fork, where the holder may no longer exist.
void lock_reset(struct lock *lock);

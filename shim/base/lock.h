// A lock that cannot hang the application. Every wait has a timeout, a thread that already holds
// the lock is refused, and a thread that leaves by longjmp or cancellation can release all that it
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

// Locks are released in the reverse order of acquiring.
void lock_release(struct lock *lock);
void lock_release_all(void);

// For the child of a fork, where the holder may no longer exist.
void lock_reset(struct lock *lock);

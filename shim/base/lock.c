#include "base/lock.h"

#include "base/alone.h"
#include "base/clock.h"
#include "base/futex.h"

#include <stddef.h>

enum {
    // A holder that jumps away may never wake the waiters, so they look again this often.
    RECHECK_MS = 20,
    MAX_HELD = 8,
};
static const uint32_t HAS_WAITERS = 1;

static _Thread_local struct {
    uint32_t token; // even, and different in every thread
    size_t count;
    struct lock *locks[MAX_HELD];
} held;

static uint32_t own_token(void) {
    static _Atomic uint32_t threads_seen;
    while (held.token == 0) {
        held.token = 2 * (atomic_fetch_add(&threads_seen, 1) + 1);
    }
    return held.token;
}

bool lock_is_held(const struct lock *lock) {
    const uint32_t holder = atomic_load_explicit(&lock->holder, memory_order_relaxed);
    return (holder & ~HAS_WAITERS) == own_token();
}

static bool claim(struct lock *lock, uint32_t token) {
    uint32_t holder = 0;
    if (!thread_is_alone()) {
        return atomic_compare_exchange_strong(&lock->holder, &holder, token);
    }
    if (atomic_load_explicit(&lock->holder, memory_order_relaxed) != 0) {
        return false;
    }
    atomic_store_explicit(&lock->holder, token, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst);
    return true;
}

static void unclaim(struct lock *lock) {
    if (thread_is_alone()) {
        atomic_store_explicit(&lock->holder, 0, memory_order_release);
    } else if (atomic_exchange(&lock->holder, 0) & HAS_WAITERS) {
        futex_wake(&lock->holder);
    }
}

__attribute__((noinline)) static bool wait_and_claim(struct lock *lock, int milliseconds) {
    if (lock_is_held(lock)) {
        return false;
    }
    const int64_t deadline = clock_monotonic_ms() + milliseconds;
    while (!claim(lock, own_token() | HAS_WAITERS)) {
        uint32_t holder = atomic_load(&lock->holder);
        if (holder == 0 ||
            !atomic_compare_exchange_strong(&lock->holder, &holder, holder | HAS_WAITERS)) {
            continue;
        }
        if (clock_monotonic_ms() >= deadline) {
            return false;
        }
        futex_wait(&lock->holder, holder | HAS_WAITERS, RECHECK_MS);
    }
    return true;
}

bool lock_acquire(struct lock *lock, int milliseconds) {
    const size_t slot = held.count;
    if (slot == MAX_HELD) {
        return false;
    }
    // The lock is listed before it is acquired, so that lock_release_all can never miss it.
    held.count = slot + 1;
    atomic_signal_fence(memory_order_seq_cst);
    held.locks[slot] = lock;
    atomic_signal_fence(memory_order_seq_cst);
    if (claim(lock, own_token()) || (milliseconds > 0 && wait_and_claim(lock, milliseconds))) {
        return true;
    }
    held.count = slot;
    return false;
}

bool lock_try_acquire(struct lock *lock) {
    return lock_acquire(lock, 0);
}

void lock_release(struct lock *lock) {
    unclaim(lock);
    atomic_signal_fence(memory_order_seq_cst);
    if (held.count > 0) {
        held.count--;
    }
}

void lock_release_all(void) {
    for (; held.count > 0; held.count--) {
        struct lock *lock = held.locks[held.count - 1];
        if (lock != NULL && lock_is_held(lock)) {
            unclaim(lock);
        }
    }
}

void lock_reset(struct lock *lock) {
    atomic_store(&lock->holder, 0);
}

#include "service/counter.h"

#include <time.h>

enum {
    EXACT_TIMES_PER_TICK = 16
};

static struct counts *shared;
static struct stripe *_Atomic own_stripe;
static pid_t own_pid;

// Threads that race here only get a time that is a moment old.
static struct {
    _Atomic int64_t tick;
    _Atomic int64_t wall_us;
    _Atomic int readings;
} latest;

void counter_start(struct counts *counts) {
    shared = counts;
}

void counter_set_pid(pid_t pid) {
    own_pid = pid;
    own_stripe = NULL;
}

__attribute__((noinline)) static int64_t read_exact_time(int64_t tick) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    const int64_t wall_us = (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
    latest.wall_us = wall_us;
    latest.readings = tick == latest.tick ? latest.readings + 1 : 0;
    latest.tick = tick;
    return wall_us;
}

// The exact clock would be a tenth of a dropped line's cost. In a flood, messages share a time
// until the scheduler's next tick.
static int64_t now_us(void) {
    struct timespec coarse;
    clock_gettime(CLOCK_REALTIME_COARSE, &coarse);
    const int64_t tick = (int64_t)coarse.tv_sec << 30 | coarse.tv_nsec;
    const bool is_flood = tick == latest.tick && latest.readings >= EXACT_TIMES_PER_TICK;
    return is_flood ? latest.wall_us : read_exact_time(tick);
}

// Threads must agree on the stripe, or a thread's messages could change their order.
__attribute__((noinline)) static struct stripe *take_stripe(void) {
    struct stripe *taken = NULL;
    struct stripe *next = &shared->stripes[shared->stripes_taken++ % STRIPE_COUNT];
    atomic_compare_exchange_strong(&own_stripe, &taken, next);
    return own_stripe;
}

static void count(uint32_t row, enum outcome outcome, struct text message) {
    struct stripe *stripe = own_stripe;
    if (stripe == NULL) {
        stripe = take_stripe();
    }
    const int64_t wall_us = now_us();
    struct cell *cell = &stripe->cells[row];
    atomic_fetch_add_explicit(&cell->counts[outcome], 1, memory_order_relaxed);
    atomic_store_explicit(&cell->last_us, wall_us, memory_order_relaxed);
    if (outcome == OUTCOME_DROPPED) {
        ring_write(&stripe->dropped, (struct ring_note){wall_us, own_pid, row}, message);
    }
}

static struct window *window(uint32_t row) {
    return &shared->rows[row].window;
}

static struct window *window_of_key(uint32_t row, uint64_t key) {
    return counts_window_of_key(shared, row, key);
}

const struct tally_service COUNTER = {count, window, window_of_key};

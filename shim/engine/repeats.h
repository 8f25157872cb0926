// The counts of a `by` rule: for each key, how many messages got through and how many were held
// back. Any thread may call these. Without memory or the lock, messages get through.
#pragma once

#include "base/lock.h"

#include <stddef.h>

enum {
    REPEATS_MAX_KEYS = 4096
};

// What is known of the first message that was held back. One block of base/memory.h.
struct sample;

// Messages that no notice has yet reported. Whoever gets one frees its sample, which is NULL if
// there are none.
struct held_back {
    struct sample *sample;
    uint64_t count;
};

// Shared by the rules of one name. All zeros is a fresh one.
struct repeats {
    const char *name;
    struct lock lock;
    struct key_table *table; // made at the first message
    _Atomic int64_t due_ms;  // when to look for windows that have closed; 0 for never
    struct repeats *next;
};

struct repeat_limit {
    uint32_t first;
    int64_t per_ms; // 0 for one window that never closes
};

// Whether one more message is among the first for this key. If that opens a new window for
// the key, or makes another key forgotten, `unreported` gets what was held back before.
bool repeats_admit(struct repeats *repeats, struct repeat_limit limit, uint64_t key, int64_t now_ms,
                   struct held_back *unreported);

// Counts a message that was held back. The first of a window needs a sample, and this takes it over
// if it succeeds. It fails if the key has no sample and is given none, or has one and is given
// another.
bool repeats_hold_back(struct repeats *repeats, uint64_t key, struct sample *sample);

struct held_back repeats_take(struct repeats *repeats, uint64_t key);

// True for one caller, when windows with messages held back may have closed.
bool repeats_are_due(struct repeats *repeats, int64_t now_ms);

// Takes what was held back in the next window that has closed by `now_ms`, or with INT64_MAX in any
// window. `position` starts at 0. The result has no sample after the last.
struct held_back repeats_take_closed(struct repeats *repeats, int64_t now_ms, size_t *position);

void repeats_after_fork(struct repeats *repeats);
void repeats_free(struct repeats *repeats);

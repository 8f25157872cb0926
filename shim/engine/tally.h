// How often the rules of one name have applied, and their `first` limit.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum outcome {
    OUTCOME_MATCHED,
    OUTCOME_DROPPED,
    OUTCOME_ROUTED,
    OUTCOME_FAILED, // its destination did not take it
    OUTCOME_COUNT
};

// What rules of one name share.
struct tally {
    const char *name;
    _Atomic uint64_t counts[OUTCOME_COUNT];
    _Atomic uint64_t admitted; // against `first`, in the current window
    _Atomic int64_t window_end_ms;
    struct tally *next; // in rule order
};

void tally_count(struct tally *tally, enum outcome outcome);
// This process's count.
uint64_t tally_read(const struct tally *tally, enum outcome outcome);

// Whether one more message is among the `first` of its window. With a `per_ms` of 0 there is one
// window, and the time is not looked at.
bool tally_admit(struct tally *tally, uint32_t first, int64_t per_ms, int64_t now_ms);

void tally_after_fork(struct tally *tally);

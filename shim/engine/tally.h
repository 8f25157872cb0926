// How often the rules of one name have applied, and their `first` limit.
#pragma once

#include "base/text.h"

#include <stdatomic.h>
#include <stdint.h>

// What became of a message. Each has one outcome, which keeps counting to a single addition.
enum outcome {
    OUTCOME_MATCHED, // none of the others. When it is read, it includes them.
    OUTCOME_DROPPED,
    OUTCOME_ROUTED,
    OUTCOME_FAILED, // its destination did not take it
    OUTCOME_COUNT
};

// The state of a `first` limit. It may lie in shared memory: no change takes two steps, and
// arbitrary bytes read as a window that has admitted nothing.
struct window {
    _Atomic int64_t end_ms;
    _Atomic uint64_t admitted; // the count in the low half, and whose it is in the high half
};

// This process's own state. It passes from a ruleset to the one that replaces it.
struct tally_state {
    _Atomic uint64_t counts[OUTCOME_COUNT];
    struct window window;
    _Atomic size_t users;
};

// How a service counts for all its processes.
struct tally_service {
    void (*count)(uint32_t row, enum outcome outcome, struct text message);
    struct window *(*window)(uint32_t row);
    struct window *(*window_of_key)(uint32_t row, uint64_t key);
};

// What rules of one name share.
struct tally {
    const char *name;
    struct tally *next;        // in rule order
    struct tally_state *state; // NULL for rules that are only shown, and counted elsewhere

    const struct tally_service *service; // NULL outside one
    uint32_t row;                        // among the service's counts
    uint32_t largest_first;              // among its rules
    bool only_in_service;                // no summary will ask for the process's own counts
};

// False if memory ran out.
bool tally_init(struct tally *tally);
void tally_free(struct tally *tally);

// Lets each tally of a new list go on from the one of its name in the old list, which may still
// be in use.
void tally_carry_over(struct tally *tallies, const struct tally *old);

// Counts a message, once its outcome is known.
void tally_message(struct tally *tally, enum outcome outcome, struct text message);
// This process's count.
uint64_t tally_read(const struct tally *tally, enum outcome outcome);

// Whether one more message is among the `first` of its window. With a `per_ms` of 0 there is one
// window, and the time is not looked at.
bool tally_admit(struct tally *tally, uint32_t first, int64_t per_ms, int64_t now_ms);

// The same for one key of a `by` rule, across the service. Only for a tally that has a `service`.
bool tally_admit_key(struct tally *tally, uint64_t key, uint32_t first, int64_t per_ms,
                     int64_t now_ms);

void tally_after_fork(struct tally *tally);

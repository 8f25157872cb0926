// The segment in which a service counts. Every member can write to it, so it holds no pointer, and
// no content can make a member wait, or reach outside it. Only pages that are used take up memory.
#pragma once

#include "engine/rules.h"
#include "service/ring.h"

#include <sys/types.h>

enum {
    MAX_ROWS = 12288,
    STRIPE_COUNT = 16,
    KEY_SETS = 4096,
    KEY_WAYS = 4,
};

// What belongs to one rule name. Its strings may lack their NUL. A row without an action is left
// from an earlier run, and only names the rule of that run's messages.
struct row {
    alignas(64) struct window window;
    _Atomic uint32_t reloads;  // the latest reload that had this rule
    _Atomic uint32_t position; // among those rules
    char action[12];
    char name[188];
    char destination[160];
};

struct cell {
    _Atomic uint64_t counts[OUTCOME_COUNT];
    _Atomic int64_t last_us;
};

// Processes take the stripes in turn, so that they seldom write to one cache line.
struct stripe {
    struct ring dropped;
    struct cell cells[MAX_ROWS];
};

struct key_window {
    _Atomic uint64_t id;
    struct window window;
};

struct counts {
    _Atomic uint64_t magic;
    _Atomic uint64_t stripes_taken;
    _Atomic uint64_t has_keys;          // whether `keys` has been used in this run
    _Atomic int64_t rows_freed_us;      // the row of an older message may now be another rule's
    _Atomic uint64_t row_ids[MAX_ROWS]; // hashes of the names, taken from the front
    struct row rows[MAX_ROWS];
    struct key_window keys[KEY_SETS][KEY_WAYS];
    struct stripe stripes[STRIPE_COUNT];
};

// Zeroes the counts and limits, and keeps the dropped messages. No member may be running.
void counts_start_run(struct counts *counts);

// Says where this process counts, and under which PID. It must come before the first message.
void counts_set_process(struct counts *counts, pid_t pid);

// Gives each of the set's tallies its row, and makes it count for the service. False if some got
// none: those count for the process alone.
bool counts_register(struct counts *counts, struct ruleset *rules, uint32_t reloads);

size_t counts_stripes_in_use(const struct counts *counts);

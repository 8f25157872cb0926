#include "service/counts.h"

#include "base/hash.h"
#include "loader/request.h"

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

void counts_set_process(struct counts *counts, pid_t pid) {
    shared = counts;
    own_pid = pid;
    own_stripe = NULL;
}

static uint64_t id_of(uint64_t hash, uint64_t variant) {
    return hash_combine(hash, variant) | 1; // never 0, which is free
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

// This runs for every message that a rule takes.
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

// The key that has admitted least is evicted, so a flood of new keys does not free an old flood.
static struct window *window_of_key(uint32_t row, uint64_t key) {
    const uint64_t id = id_of(key, row);
    struct key_window *ways = shared->keys[(id >> 32) % KEY_SETS];
    for (int attempt = 0;; attempt++) {
        struct key_window *min = NULL;
        uint64_t least_id = 0;
        uint64_t least_weight = UINT64_MAX;
        for (struct key_window *way = ways; way < ways + KEY_WAYS; way++) {
            const uint64_t found = way->id;
            if (found == id) {
                return &way->window;
            }
            const uint64_t weight = found == 0 ? 0 : (uint32_t)way->window.admitted + 1ULL;
            if (weight < least_weight) {
                min = way;
                least_id = found;
                least_weight = weight;
            }
        }
        shared->has_keys = true;
        if (least_id != 0) {
            min->window.end_ms = 0;
            min->window.admitted = 0;
        }
        if (atomic_compare_exchange_strong(&min->id, &least_id, id) || attempt == KEY_WAYS) {
            return &min->window;
        }
    }
}

static const struct tally_service TALLY_SERVICE = {count, window, window_of_key};

// MAX_ROWS if all are taken. Members that race for a row agree on it, with no lock.
static uint32_t take_row(struct counts *counts, uint64_t id, uint32_t likely) {
    if (likely < MAX_ROWS && counts->row_ids[likely] == id) {
        return likely;
    }
    for (uint32_t row = 0; row < MAX_ROWS; row++) {
        uint64_t found = atomic_load_explicit(&counts->row_ids[row], memory_order_relaxed);
        if (found == 0 && atomic_compare_exchange_strong(&counts->row_ids[row], &found, id)) {
            return row;
        }
        if (found == id) {
            return row;
        }
    }
    return MAX_ROWS;
}

struct registration {
    uint32_t likely_row;
    bool is_taken[MAX_ROWS + 1];
};

// Unnamed rules can have one name, and are still counted apart.
static uint32_t row_for(struct counts *counts, struct registration *registration,
                        const char *name) {
    const uint64_t hash = hash_text(text_of(name));
    uint32_t row = MAX_ROWS;
    uint64_t variant = 0;
    do {
        row = take_row(counts, id_of(hash, variant++), registration->likely_row);
        registration->likely_row = row + 1;
    } while (row < MAX_ROWS && registration->is_taken[row]);
    registration->is_taken[row] = true;
    return row;
}

// A reader must not find it empty while another member writes the same.
static void set_string(char *field, size_t size, const char *string) {
    const size_t length = strnlen(string, size);
    memcpy(field, string, length < size ? length + 1 : size);
}

static void describe(struct row *row, const struct ruleset *rules, const struct rule *rule) {
    const bool can_drop = rule->action != ACTION_REMEMBER &&
                          (rule->action != ACTION_KEEP || rule->first > 0 || rule->level > 0);
    const struct destination *to = rule->to == NULL && can_drop ? rules->dropped : rule->to;
    set_string(row->action, sizeof row->action, ACTION_NAMES[rule->action]);
    set_string(row->destination, sizeof row->destination, to != NULL ? to->name : "");
    set_string(row->name, sizeof row->name, rule->tally->name);
    row->position = (uint32_t)(rule - rules->rules);
}

// It writes only to pages that are in use already. Rows keep their names for the sake of earlier
// messages, unless they are so many that this run's rules might find no room.
void counts_start_run(struct counts *counts) {
    const bool frees_rows = counts->row_ids[MAX_ROWS - MAX_RULES] != 0;
    size_t used = 0;
    for (; used < MAX_ROWS && counts->row_ids[used] != 0; used++) {
        memset(&counts->rows[used], 0, offsetof(struct row, name));
    }
    if (frees_rows) {
        memset(counts->row_ids, 0, used * sizeof *counts->row_ids);
        counts->rows_freed_us = now_us();
    }
    for (size_t i = 0; i < counts_stripes_in_use(counts); i++) {
        memset(counts->stripes[i].cells, 0, used * sizeof(struct cell));
    }
    if (atomic_exchange(&counts->has_keys, false)) {
        memset(counts->keys, 0, sizeof counts->keys);
    }
}

bool counts_register(struct counts *counts, struct ruleset *rules, uint32_t reloads) {
    struct registration registration = {0};
    for (size_t i = 0; i < rules->count; i++) {
        const struct rule *rule = &rules->rules[i];
        struct tally *tally = rule->tally;
        tally->largest_first =
            rule->first > tally->largest_first ? rule->first : tally->largest_first;
        if (tally->service != NULL || tally->state == NULL) {
            continue;
        }
        tally->row = row_for(counts, &registration, tally->name);
        if (tally->row == MAX_ROWS) {
            continue;
        }
        tally->service = &TALLY_SERVICE;
        tally->only_in_service = rules->summary == NULL;
        struct row *row = &counts->rows[tally->row];
        if (row->reloads <= reloads) {
            describe(row, rules, rule);
            row->reloads = reloads;
        }
    }
    return !registration.is_taken[MAX_ROWS];
}

size_t counts_stripes_in_use(const struct counts *counts) {
    const uint64_t taken = counts->stripes_taken;
    return taken < STRIPE_COUNT ? taken : STRIPE_COUNT;
}

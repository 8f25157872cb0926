#include "engine/tally.h"

#include "base/memory.h"

enum {
    // Another thread may have opened the window after this one read the clock.
    CLOCK_SLACK_MS = 5000
};

bool tally_init(struct tally *tally) {
    tally->state = memory_allocate(sizeof *tally->state);
    if (tally->state != NULL) {
        *tally->state = (struct tally_state){.users = 1};
    }
    return tally->state != NULL;
}

void tally_free(struct tally *tally) {
    if (tally->state != NULL && --tally->state->users == 0) {
        memory_free(tally->state);
    }
}

static const struct tally *find(const struct tally *from, const struct tally *to,
                                const char *name) {
    for (const struct tally *tally = from; tally != to; tally = tally->next) {
        if (strcmp(tally->name, name) == 0) {
            return tally;
        }
    }
    return NULL;
}

// Rules mostly keep their order, so each search starts after the last find.
void tally_carry_over(struct tally *tallies, const struct tally *old) {
    const struct tally *expected = old;
    const char *last_name = "";
    for (struct tally *tally = tallies; tally != NULL; tally = tally->next) {
        const struct tally *same = find(expected, NULL, tally->name);
        // Unnamed rules on one line have one name, and are still counted apart.
        if (same == NULL && strcmp(tally->name, last_name) != 0) {
            same = find(old, expected, tally->name);
        }
        if (same != NULL && same->state != NULL) {
            tally_free(tally);
            tally->state = same->state;
            tally->state->users++;
            expected = same->next;
        }
        last_name = tally->name;
    }
}

void tally_message(struct tally *tally, enum outcome outcome, struct text message) {
    if (!tally->only_in_service && tally->state != NULL) {
        atomic_fetch_add_explicit(&tally->state->counts[outcome], 1, memory_order_relaxed);
    }
    if (tally->service != NULL) {
        tally->service->count(tally->row, outcome, message);
    }
}

uint64_t tally_read(const struct tally *tally, enum outcome outcome) {
    const _Atomic uint64_t *counts = tally->state->counts;
    if (outcome != OUTCOME_MATCHED) {
        return counts[outcome];
    }
    return counts[OUTCOME_MATCHED] + counts[OUTCOME_DROPPED] + counts[OUTCOME_ROUTED] +
           counts[OUTCOME_FAILED];
}

static void open_if_closed(struct window *window, int64_t per_ms, int64_t now_ms) {
    int64_t end_ms = window->end_ms;
    // One that ends too late was opened under a longer `per`.
    if (end_ms == 0 || now_ms >= end_ms || end_ms > now_ms + per_ms + CLOCK_SLACK_MS) {
        atomic_compare_exchange_strong(&window->end_ms, &end_ms, now_ms + per_ms);
    }
}

// The count stops at `max`, so that processes in a flood only read it.
static bool admit(struct window *window, uint32_t first, uint32_t max, int64_t per_ms,
                  int64_t now_ms) {
    static const uint32_t NOT_A_FILL = 0x9E3779B9; // so that no repeated byte makes a valid state
    if (per_ms != 0) {
        open_if_closed(window, per_ms, now_ms);
    }
    uint64_t admitted = window->admitted;
    for (;;) {
        const uint64_t owner = (uint32_t)window->end_ms ^ NOT_A_FILL;
        const uint32_t count = admitted >> 32 == owner ? (uint32_t)admitted : 0;
        if (count >= max ||
            atomic_compare_exchange_weak(&window->admitted, &admitted, owner << 32 | (count + 1))) {
            return count < first;
        }
    }
}

bool tally_admit(struct tally *tally, uint32_t first, int64_t per_ms, int64_t now_ms) {
    if (tally->service == NULL) {
        return admit(&tally->state->window, first, UINT32_MAX, per_ms, now_ms);
    }
    return admit(tally->service->window(tally->row), first, tally->largest_first, per_ms, now_ms);
}

bool tally_admit_key(struct tally *tally, uint64_t key, uint32_t first, int64_t per_ms,
                     int64_t now_ms) {
    return admit(tally->service->window_of_key(tally->row, key), first, first, per_ms, now_ms);
}

void tally_after_fork(struct tally *tally) {
    struct tally_state *state = tally->state;
    // Reading first spares the child a copy of every page.
    if (tally_read(tally, OUTCOME_MATCHED) != 0) {
        *state = (struct tally_state){.users = state->users};
    }
}

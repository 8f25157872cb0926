#include "engine/tally.h"

void tally_count(struct tally *tally, enum outcome outcome) {
    atomic_fetch_add_explicit(&tally->counts[outcome], 1, memory_order_relaxed);
}

uint64_t tally_read(const struct tally *tally, enum outcome outcome) {
    return tally->counts[outcome];
}

bool tally_admit(struct tally *tally, uint32_t first, int64_t per_ms, int64_t now_ms) {
    int64_t end_ms = tally->window_end_ms;
    if (per_ms != 0 && (end_ms == 0 || now_ms >= end_ms) &&
        atomic_compare_exchange_strong(&tally->window_end_ms, &end_ms, now_ms + per_ms)) {
        tally->admitted = 0;
    }
    return tally->admitted++ < first;
}

void tally_after_fork(struct tally *tally) {
    // Reading first spares the child a copy of every page.
    if (tally->counts[OUTCOME_MATCHED] != 0) {
        *tally = (struct tally){.name = tally->name, .next = tally->next};
    }
}

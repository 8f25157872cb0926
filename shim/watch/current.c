#include "watch/current.h"

#include "base/memory.h"

static const struct sinks_host *sinks_host;
static struct rules_in_use *_Atomic current;
// Keeps the last user from freeing a set that another thread is about to take.
static struct lock changing;

void current_rules_start(const struct sinks_host *host) {
    sinks_host = host;
}

void current_rules_give(struct rules_in_use *used) {
    if (used != NULL && --used->users == 0) {
        sinks_free(used->sinks);
        ruleset_free(used->rules);
        memory_free(used);
    }
}

bool current_rules_replace(struct ruleset *rules) {
    struct rules_in_use *next = memory_allocate(sizeof *next);
    if (next == NULL) {
        ruleset_free(rules);
        return false;
    }
    *next = (struct rules_in_use){rules, sinks_create(rules, sinks_host), 1};
    if (next->sinks == NULL || !lock_take_within(&changing, LOCK_BRIEF_MS)) {
        current_rules_give(next);
        return false;
    }
    struct rules_in_use *previous = atomic_exchange(&current, next);
    lock_give(&changing);
    current_rules_give(previous);
    return true;
}

struct rules_in_use *current_rules_take(void) {
    if (!lock_take_within(&changing, LOCK_BRIEF_MS)) {
        return NULL;
    }
    struct rules_in_use *used = current;
    if (used != NULL) {
        used->users++;
    }
    lock_give(&changing);
    return used;
}

bool current_rules_are(const struct rules_in_use *used) {
    return used == atomic_load_explicit(&current, memory_order_relaxed);
}

void current_rules_after_fork(void) {
    lock_reset(&changing);
    if (current != NULL) {
        ruleset_after_fork(current->rules);
        sinks_after_fork(current->sinks);
    }
}

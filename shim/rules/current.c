#include "rules/current.h"

#include "process/fd_table.h"

static const struct sinks_host *sinks_host;
static struct rules_in_use *_Atomic current;
// Keeps the last user from freeing a set that another thread is about to take.
static struct lock changing;

void current_rules_start(const struct sinks_host *host) {
    sinks_host = host;
}

bool current_rules_replace(struct ruleset *rules) {
    struct rules_in_use *next = rules_in_use_create(rules, sinks_host);
    if (next == NULL || !lock_take_within(&changing, LOCK_BRIEF_MS)) {
        rules_in_use_give(next);
        return false;
    }
    struct rules_in_use *previous = current;
    if (previous != NULL) {
        sinks_take_over(next->sinks, previous->sinks);
    }
    current = next;
    watch_set_scope(rules->scope_all);
    lock_give(&changing);
    rules_in_use_give(previous);
    return true;
}

struct rules_in_use *current_rules_take(void) {
    if (!lock_take_within(&changing, LOCK_BRIEF_MS)) {
        return NULL;
    }
    struct rules_in_use *used = current != NULL ? rules_in_use_share(current) : NULL;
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

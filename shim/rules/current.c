#include "rules/current.h"

#include "process/fd_table.h"

static const struct sinks_callbacks *sinks_callbacks;
static struct active_rules *_Atomic current;
// Keeps the last user from freeing a set that another thread is about to take.
static struct lock changing;

void current_rules_start(const struct sinks_callbacks *callbacks) {
    sinks_callbacks = callbacks;
}

bool current_rules_replace(struct ruleset *rules) {
    struct active_rules *next = active_rules_create(rules, sinks_callbacks);
    if (next == NULL || !lock_acquire(&changing, LOCK_TIMEOUT_MS)) {
        active_rules_unref(next);
        return false;
    }
    struct active_rules *previous = current;
    if (previous != NULL) {
        sinks_take_over(next->sinks, previous->sinks);
    }
    current = next;
    fd_table_set_scope(rules->scope_all);
    lock_release(&changing);
    active_rules_unref(previous);
    return true;
}

struct active_rules *current_rules_ref(void) {
    if (!lock_acquire(&changing, LOCK_TIMEOUT_MS)) {
        return NULL;
    }
    struct active_rules *used = current != NULL ? active_rules_ref(current) : NULL;
    lock_release(&changing);
    return used;
}

struct active_rules *current_base_rules_ref(void) {
    return current_rules_ref();
}

bool current_rules_are(const struct active_rules *used) {
    return used == atomic_load_explicit(&current, memory_order_relaxed);
}

void current_rules_after_fork(void) {
    lock_reset(&changing);
    if (current != NULL) {
        ruleset_after_fork(current->rules);
        sinks_after_fork(current->sinks);
    }
}

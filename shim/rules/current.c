#include "rules/current.h"

#include "process/fd_table.h"

enum {
    AHEAD,
    BEHIND,
    TIER_COUNT
};

static const struct sinks_callbacks *sinks_callbacks;

// Over all that follows. It also keeps the last user from freeing a set that another thread is
// about to take.
static struct lock changing;
static struct active_rules *base;
static LIST_HEAD(, rules_layer) layers[TIER_COUNT];
static size_t layers_with_scope_all;

// The layers and the base as one set. A change only makes it NULL, and it is built again when a
// thread prints, so that the cost of a change does not grow with the number of layers.
static struct active_rules *_Atomic current;

void current_rules_start(const struct sinks_callbacks *callbacks) {
    sinks_callbacks = callbacks;
}

struct active_rules *current_rules_activate(struct ruleset *rules) {
    return active_rules_create(rules, sinks_callbacks);
}

// Releases the lock.
static void finish_change(void) {
    struct active_rules *outdated = atomic_exchange(&current, NULL);
    // A recording covers every stdout, also where rules do not apply.
    fd_table_set_scope(base->rules->scope_all || layers_with_scope_all > 0 ||
                       base->rules->recording != NULL);
    lock_release(&changing);
    active_rules_unref(outdated);
}

bool current_rules_replace(struct ruleset *rules) {
    struct active_rules *next = current_rules_activate(rules);
    if (next == NULL || !lock_acquire(&changing, LOCK_TIMEOUT_MS)) {
        active_rules_unref(next);
        return false;
    }
    struct active_rules *previous = base;
    if (previous != NULL) {
        sinks_take_over(next->sinks, previous->sinks);
        previous->rules->is_retired = true;
    }
    base = next;
    finish_change();
    active_rules_unref(previous);
    return true;
}

bool current_rules_add(struct rules_layer *layer, bool is_behind) {
    if (!lock_acquire(&changing, LOCK_TIMEOUT_MS)) {
        return false;
    }
    LIST_INSERT_HEAD(&layers[is_behind ? BEHIND : AHEAD], layer, link);
    layers_with_scope_all += layer->rules->rules->scope_all;
    finish_change();
    return true;
}

bool current_rules_remove(struct rules_layer *layer) {
    if (!lock_acquire(&changing, LOCK_TIMEOUT_MS)) {
        return false;
    }
    LIST_REMOVE(layer, link);
    layers_with_scope_all -= layer->rules->rules->scope_all;
    finish_change();
    return true;
}

// Appends a pointer to each different set, in the order in which they are tried.
static void list_sets(struct buffer *sets) {
    static uint64_t listings;
    listings++;
    for (size_t tier = 0; tier < TIER_COUNT; tier++) {
        struct rules_layer *layer = NULL;
        LIST_FOREACH(layer, &layers[tier], link) {
            if (layer->rules->latest_listing != listings) {
                layer->rules->latest_listing = listings;
                buffer_append(sets, (struct text){(const char *)&layer->rules, sizeof(void *)});
            }
        }
    }
    buffer_append(sets, (struct text){(const char *)&base, sizeof(void *)});
}

static struct active_rules *build_current(void) {
    if (LIST_EMPTY(&layers[AHEAD]) && LIST_EMPTY(&layers[BEHIND])) {
        return active_rules_ref(base);
    }
    struct buffer sets = {0};
    list_sets(&sets);
    struct active_rules *const *parts = (struct active_rules **)sets.bytes;
    struct active_rules *stack =
        sets.failed ? NULL
                    : active_rules_stack(parts, sets.length / sizeof(void *), sinks_callbacks);
    buffer_free(&sets);
    return stack;
}

struct active_rules *current_rules_ref(void) {
    if (!lock_acquire(&changing, LOCK_TIMEOUT_MS)) {
        return NULL;
    }
    if (current == NULL && base != NULL) {
        current = build_current();
    }
    struct active_rules *used = current != NULL ? active_rules_ref(current) : NULL;
    lock_release(&changing);
    return used;
}

struct active_rules *current_base_rules_ref(void) {
    if (!lock_acquire(&changing, LOCK_TIMEOUT_MS)) {
        return NULL;
    }
    struct active_rules *used = base != NULL ? active_rules_ref(base) : NULL;
    lock_release(&changing);
    return used;
}

bool current_rules_are(const struct active_rules *used) {
    return used != NULL && used == atomic_load_explicit(&current, memory_order_relaxed);
}

static void reset_after_fork(const struct active_rules *set) {
    ruleset_after_fork(set->rules);
    sinks_after_fork(set->sinks);
}

void current_rules_after_fork(void) {
    lock_reset(&changing);
    current = NULL; // another thread may have been replacing the base
    if (base != NULL) {
        reset_after_fork(base);
    }
    for (size_t tier = 0; tier < TIER_COUNT; tier++) {
        const struct rules_layer *layer = NULL;
        LIST_FOREACH(layer, &layers[tier], link) {
            reset_after_fork(layer->rules);
        }
    }
}

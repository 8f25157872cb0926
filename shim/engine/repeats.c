// A hash table without links: a signal handler may jump away from any change, and at worst a key is
// then forgotten.
#include "engine/repeats.h"

#include "base/memory.h"

enum {
    SLOT_BITS = 14,
    SLOT_COUNT = 1 << SLOT_BITS,
    // Looking for closed windows visits every key, so it is not done more often than this.
    SCAN_INTERVAL_MS = 100
};

static const int64_t NEVER = INT64_MAX;

struct key_entry {
    uint64_t key;
    int64_t window_end_ms;
    struct held_back held;
    uint32_t admitted;
    bool seen_again; // since the search for a key to forget last came by
};

struct key_table {
    size_t count;
    size_t next_to_forget;
    uint16_t slots[SLOT_COUNT]; // an entry's index plus 1, at or after its key's home; 0 is free
    struct key_entry entries[REPEATS_MAX_KEYS];
};

static size_t home_of(uint64_t key) {
    return (key * 0x9E3779B97F4A7C15) >> (64 - SLOT_BITS);
}

static size_t slot_after(size_t slot) {
    return (slot + 1) % SLOT_COUNT;
}

static struct key_entry *entry_in(struct key_table *table, size_t slot) {
    return table->slots[slot] != 0 ? &table->entries[table->slots[slot] - 1] : NULL;
}

// The key's slot, or the free one that it would get.
static size_t slot_for(struct key_table *table, uint64_t key) {
    size_t slot = home_of(key);
    for (size_t tried = 0; tried < SLOT_COUNT; tried++, slot = slot_after(slot)) {
        const struct key_entry *entry = entry_in(table, slot);
        if (entry == NULL || entry->key == key) {
            break;
        }
    }
    return slot;
}

static struct key_entry *find(struct key_table *table, uint64_t key) {
    return table != NULL ? entry_in(table, slot_for(table, key)) : NULL;
}

// The keys that had to step over this slot are placed again.
static void free_slot(struct key_table *table, size_t slot) {
    table->slots[slot] = 0;
    const size_t freed = slot;
    for (slot = slot_after(slot); slot != freed && table->slots[slot] != 0;
         slot = slot_after(slot)) {
        const uint16_t number = table->slots[slot];
        table->slots[slot] = 0;
        table->slots[slot_for(table, table->entries[number - 1].key)] = number;
    }
}

static struct held_back take_held(struct key_entry *entry) {
    const struct held_back held = entry->held;
    entry->held = (struct held_back){0};
    return held;
}

// Keys take turns, and one that has been seen again since its last turn is spared. So a flood stays
// known among any number of lines that come only once.
static struct key_entry *forget_a_key(struct key_table *table, struct held_back *unreported) {
    for (;;) {
        struct key_entry *entry = &table->entries[table->next_to_forget];
        table->next_to_forget = (table->next_to_forget + 1) % REPEATS_MAX_KEYS;
        if (!entry->seen_again) {
            free_slot(table, slot_for(table, entry->key));
            *unreported = take_held(entry);
            return entry;
        }
        entry->seen_again = false;
    }
}

static struct key_entry *find_or_add(struct key_table *table, uint64_t key,
                                     struct held_back *unreported) {
    struct key_entry *entry = find(table, key);
    if (entry != NULL) {
        entry->seen_again = true;
        return entry;
    }
    const bool is_full = table->count == REPEATS_MAX_KEYS;
    entry = is_full ? forget_a_key(table, unreported) : &table->entries[table->count++];
    *entry = (struct key_entry){.key = key};
    table->slots[slot_for(table, key)] = (uint16_t)(entry - table->entries + 1);
    return entry;
}

static bool count_message(struct key_table *table, struct repeat_limit limit, uint64_t key,
                          int64_t now_ms, struct held_back *unreported) {
    struct key_entry *entry = find_or_add(table, key, unreported);
    if (entry->admitted == 0 || now_ms >= entry->window_end_ms) {
        if (entry->held.sample != NULL) {
            *unreported = take_held(entry);
        }
        entry->admitted = 0;
        entry->window_end_ms = limit.per_ms != 0 ? now_ms + limit.per_ms : NEVER;
    }
    const bool admitted = entry->admitted < limit.first;
    entry->admitted += admitted;
    return admitted;
}

bool repeats_admit(struct repeats *repeats, struct repeat_limit limit, uint64_t key, int64_t now_ms,
                   struct held_back *unreported) {
    *unreported = (struct held_back){0};
    if (!lock_acquire(&repeats->lock, LOCK_TIMEOUT_MS)) {
        return true;
    }
    if (repeats->table == NULL) {
        repeats->table = memory_allocate_zeroed(1, sizeof *repeats->table);
    }
    const bool admitted =
        repeats->table == NULL || count_message(repeats->table, limit, key, now_ms, unreported);
    lock_release(&repeats->lock);
    return admitted;
}

static void schedule_notice(struct repeats *repeats, const struct key_entry *entry) {
    if (entry->window_end_ms == NEVER) {
        return;
    }
    const int64_t due_ms = entry->window_end_ms + SCAN_INTERVAL_MS;
    if (repeats->due_ms == 0 || due_ms < repeats->due_ms) {
        repeats->due_ms = due_ms;
    }
}

bool repeats_hold_back(struct repeats *repeats, uint64_t key, struct sample *sample) {
    if (!lock_acquire(&repeats->lock, LOCK_TIMEOUT_MS)) {
        return false;
    }
    struct key_entry *entry = find(repeats->table, key);
    const bool counts = entry != NULL && (entry->held.sample == NULL) == (sample != NULL);
    if (counts && sample != NULL) {
        entry->held = (struct held_back){sample, 1};
        schedule_notice(repeats, entry);
    } else if (counts) {
        entry->held.count++;
    }
    lock_release(&repeats->lock);
    return counts;
}

struct held_back repeats_take(struct repeats *repeats, uint64_t key) {
    struct held_back held = {0};
    if (lock_acquire(&repeats->lock, LOCK_TIMEOUT_MS)) {
        struct key_entry *entry = find(repeats->table, key);
        held = entry != NULL ? take_held(entry) : held;
        lock_release(&repeats->lock);
    }
    return held;
}

bool repeats_are_due(struct repeats *repeats, int64_t now_ms) {
    int64_t due_ms = atomic_load_explicit(&repeats->due_ms, memory_order_relaxed);
    return due_ms != 0 && now_ms >= due_ms &&
           atomic_compare_exchange_strong(&repeats->due_ms, &due_ms, 0);
}

struct held_back repeats_take_closed(struct repeats *repeats, int64_t now_ms, size_t *position) {
    struct held_back held = {0};
    if (!lock_acquire(&repeats->lock, LOCK_TIMEOUT_MS)) {
        return held;
    }
    struct key_table *table = repeats->table;
    while (table != NULL && held.sample == NULL && *position < table->count) {
        struct key_entry *entry = &table->entries[(*position)++];
        if (entry->held.sample != NULL && now_ms >= entry->window_end_ms) {
            held = take_held(entry);
        } else if (entry->held.sample != NULL) {
            schedule_notice(repeats, entry);
        }
    }
    lock_release(&repeats->lock);
    return held;
}

// The parent reports what it has held back. Its table is left alone, since another thread may have
// been changing it, and freeing the samples would copy their pages.
void repeats_after_fork(struct repeats *repeats) {
    lock_reset(&repeats->lock);
    repeats->table = NULL;
    repeats->due_ms = 0;
}

void repeats_free(struct repeats *repeats) {
    for (size_t i = 0; repeats->table != NULL && i < repeats->table->count; i++) {
        memory_free(repeats->table->entries[i].held.sample);
    }
    memory_free(repeats->table);
    repeats->table = NULL;
    repeats->due_ms = 0;
}

// Layers with equal texts share one loaded ruleset, called a group here, so that a line is matched
// once however many of them are open. What a group collects goes to the latest of its layers that
// the printing thread pushed, or else to its latest.
//
// Rules that count or remember must start afresh, so such a group has only one layer. Layers that
// collect share even those, so that each thread still gets its own messages.
#include "api/layers.h"

#include "api/record.h"
#include "base/hash.h"
#include "base/memory.h"
#include "engine/replay.h"
#include "output/finish.h"
#include "output/thread.h"
#include "rules/current.h"
#include "rules/sources.h"
#include "sinks/host.h"

#include <limits.h>
#include <pthread.h>
#include <quiet.h>

enum {
    BUCKETS = 1024
};

// It is allocated in its ruleset, and so lives for as long as any thread filters with that.
struct group {
    struct active_rules *rules; // each layer has a ref
    const char *text;
    uint64_t key;              // a hash of the text, the flags and the thread that it is for
    LIST_HEAD(, layer) layers; // the latest first
    LIST_ENTRY(group) in_bucket;
};

struct layer {
    int handle;
    unsigned flags;
    uint64_t thread;     // that pushed it
    struct group *group; // NULL once popped; it then stays until its queue has been read
    struct rules_layer entry;
    struct host_queue *queue; // with QUIET_COLLECT
    struct replay *replay;    // with QUIET_OWN_REPLAY
    struct record_header header;
    bool has_warned;
    LIST_ENTRY(layer) in_group;
    LIST_ENTRY(layer) in_bucket;
};

static struct {
    // A change takes both locks. A thread that prints takes only the second, and a fork or a reader
    // only the first, so that they do not wait for each other.
    struct lock changing;
    struct lock lock;
    int latest_handle;
    LIST_HEAD(, layer) layers[BUCKETS]; // by handle
    LIST_HEAD(, group) groups[BUCKETS]; // by key; those that have layers
} all;

static bool lock_layers(void) {
    if (!lock_acquire(&all.changing, LOCK_TIMEOUT_MS)) {
        return false;
    }
    if (!lock_acquire(&all.lock, LOCK_TIMEOUT_MS)) {
        lock_release(&all.changing);
        return false;
    }
    return true;
}

static void unlock_layers(void) {
    lock_release(&all.lock);
    lock_release(&all.changing);
}

static uint64_t own_thread_number(void) {
    struct workspace *workspace = thread_workspace();
    return workspace != NULL ? workspace_thread(workspace) : 0;
}

static struct layer *find_layer(int handle) {
    struct layer *layer = LIST_FIRST(&all.layers[(unsigned)handle % BUCKETS]);
    while (layer != NULL && layer->handle != handle) {
        layer = LIST_NEXT(layer, in_bucket);
    }
    return layer;
}

// Collecting

static struct layer *receiver_of(const struct group *group, uint64_t thread) {
    struct layer *layer = LIST_FIRST(&group->layers);
    while (layer != NULL && layer->thread != thread) {
        layer = LIST_NEXT(layer, in_group);
    }
    return layer != NULL ? layer : LIST_FIRST(&group->layers);
}

static bool enqueue(struct layer *layer, const struct engine *engine, const struct record *record) {
    // The reader may never have seen the latest header: a fork or a fatal signal empties the queue.
    if (host_queue_poll(layer->queue) == 0) {
        layer->header = (struct record_header){0};
    }
    const struct message message = {
        .bytes = record_describe(engine, record, &layer->header),
        .original = record->bytes,
        .stream = record->stream,
    };
    if (message.bytes.length == 0 || host_queue_add(layer->queue, "", &message) != 0) {
        layer->header = (struct record_header){0};
        return false;
    }
    return true;
}

// False if the group's last layer has just been popped, or its queue is full.
static bool collect(void *group, const struct engine *engine, const struct record *record) {
    static const char FULL[] = "quiet: the queue of a capture or logger is full; "
                               "further messages stay on their own stream\n";
    record_library(engine, record); // finding it may wait for the loader, so not under the lock
    if (!lock_acquire(&all.lock, LOCK_TIMEOUT_MS)) {
        return false;
    }
    struct layer *layer = receiver_of(group, workspace_thread(engine->workspace));
    bool is_taken = layer != NULL;
    bool must_warn = false;
    if (is_taken && layer->queue != NULL) {
        is_taken = enqueue(layer, engine, record);
        must_warn = !is_taken && !layer->has_warned;
        layer->has_warned |= must_warn;
    } else if (is_taken && record->rule->replay == CHOICE_ON) {
        replay_add(layer->replay, &(struct replayed){record->bytes, record->stream,
                                                     record_library(engine, record)});
    }
    lock_release(&all.lock);
    if (must_warn) {
        engine->callbacks->warn(engine->context, text_of(FULL));
    }
    return is_taken;
}

// Groups

// A file counts as state, since it may change.
static bool is_stateless(const struct ruleset *rules) {
    for (size_t i = 0; i < rules->count; i++) {
        const struct rule *rule = &rules->rules[i];
        const bool is_from_file = strcmp(rule->file, "text") != 0 && !rule->is_from_preset;
        if (rule->first != 0 || rule->action == ACTION_REMEMBER || is_from_file) {
            return false;
        }
    }
    return rules->destination_count == 0;
}

// The result's rules have a ref for the caller.
static struct group *load_group(const char *text, const struct layer *layer, struct buffer *why) {
    struct ruleset *rules = sources_load_layer(text, why);
    if (rules == NULL) {
        return NULL;
    }
    struct group *group = ruleset_allocate(rules, sizeof *group);
    if (group == NULL || (group->text = ruleset_copy(rules, text_of(text))) == NULL) {
        ruleset_free(rules);
        return NULL;
    }
    rules->thread = (layer->flags & QUIET_THIS_THREAD) != 0 ? layer->thread : 0;
    const uint64_t kind = hash_combine(layer->flags & ~QUIET_TEMPORARY, rules->thread);
    group->key = hash_more(kind, text_of(text));
    if (layer->queue != NULL || layer->replay != NULL) {
        ruleset_set_collector(rules, collect, group);
    }
    struct active_rules *active = current_rules_activate(rules);
    if (active == NULL) {
        return NULL;
    }
    group->rules = active;
    return group;
}

// An open group that can stand in for the one that was loaded for this layer, or else that one.
static struct group *group_to_join(struct group *loaded, const struct layer *layer) {
    if (layer->queue == NULL && !is_stateless(loaded->rules->rules)) {
        return loaded;
    }
    struct group *group = LIST_FIRST(&all.groups[loaded->key % BUCKETS]);
    while (group != NULL && (group->key != loaded->key || strcmp(group->text, loaded->text) != 0)) {
        group = LIST_NEXT(group, in_bucket);
    }
    return group != NULL ? group : loaded;
}

// Pushing and popping

static void free_layer(struct layer *layer) {
    host_queue_free(layer->queue);
    replay_free(layer->replay);
    memory_free(layer);
}

static struct layer *create_layer(unsigned flags) {
    struct layer *layer = memory_allocate_zeroed(1, sizeof *layer);
    if (layer == NULL) {
        return NULL;
    }
    layer->flags = flags;
    layer->thread = own_thread_number();
    bool is_complete = layer->thread != 0;
    if ((flags & QUIET_COLLECT) != 0) {
        is_complete &= (layer->queue = host_queue_create()) != NULL;
    } else if ((flags & QUIET_OWN_REPLAY) != 0) {
        is_complete &= (layer->replay = replay_create()) != NULL;
    }
    if (!is_complete) {
        free_layer(layer);
        return NULL;
    }
    return layer;
}

// Returns the handle, or -1.
static int add_layer(struct layer *layer, struct group *group) {
    layer->entry.rules = group->rules;
    if (!current_rules_add(&layer->entry, (layer->flags & QUIET_BEHIND) != 0)) {
        return -1;
    }
    layer->group = group;
    active_rules_ref(group->rules);
    if (LIST_EMPTY(&group->layers)) {
        LIST_INSERT_HEAD(&all.groups[group->key % BUCKETS], group, in_bucket);
    }
    LIST_INSERT_HEAD(&group->layers, layer, in_group);
    do {
        all.latest_handle = all.latest_handle % INT_MAX + 1;
    } while (find_layer(all.latest_handle) != NULL);
    layer->handle = all.latest_handle;
    LIST_INSERT_HEAD(&all.layers[layer->handle % BUCKETS], layer, in_bucket);
    return layer->handle;
}

// Frees a popped layer whose queue is empty, and returns whether it has.
static bool free_if_finished(struct layer *layer) {
    if (layer->group != NULL || (layer->queue != NULL && host_queue_poll(layer->queue) > 0)) {
        return false;
    }
    LIST_REMOVE(layer, in_bucket);
    free_layer(layer);
    return true;
}

static void remove_layer(struct layer *layer) {
    struct group *group = layer->group;
    if (group == NULL || !current_rules_remove(&layer->entry)) {
        return;
    }
    LIST_REMOVE(layer, in_group);
    layer->group = NULL;
    if (LIST_EMPTY(&group->layers)) {
        LIST_REMOVE(group, in_bucket);
        group->rules->rules->is_retired = true;
    }
    active_rules_unref(group->rules);
    if (layer->queue != NULL) {
        host_queue_wake(layer->queue);
    }
    free_if_finished(layer);
}

static void before_fork(void) {
    lock_acquire(&all.changing, LOCK_TIMEOUT_MS);
}

static void after_fork_in_parent(void) {
    if (lock_is_held(&all.changing)) {
        lock_release(&all.changing);
    }
}

static void after_fork_in_child(void) {
    lock_reset(&all.lock);
    if (!lock_is_held(&all.changing)) {
        return;
    }
    const uint64_t thread = own_thread_number();
    for (size_t i = 0; i < BUCKETS; i++) {
        for (struct layer *layer = LIST_FIRST(&all.layers[i]), *next; layer != NULL; layer = next) {
            next = LIST_NEXT(layer, in_bucket);
            if ((layer->flags & (QUIET_TEMPORARY | QUIET_THIS_THREAD)) != 0 &&
                layer->thread != thread) {
                remove_layer(layer);
            }
        }
    }
    lock_release(&all.changing);
}

static void register_fork_handlers(void) {
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

int layer_push(const char *text, unsigned flags, struct buffer *why) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_fork_handlers);
    finish_before_layer_change(NULL);
    struct layer *layer = create_layer(flags);
    if (layer == NULL) {
        return -1;
    }
    struct group *loaded = load_group(text, layer, why);
    int handle = -1;
    if (loaded != NULL && lock_layers()) {
        handle = add_layer(layer, group_to_join(loaded, layer));
        unlock_layers();
    }
    active_rules_unref(loaded != NULL ? loaded->rules : NULL);
    if (handle < 0) {
        free_layer(layer);
    }
    return handle;
}

void layer_pop(int handle) {
    if (!lock_layers()) {
        return;
    }
    struct layer *layer = find_layer(handle);
    if (layer == NULL || layer->group == NULL) {
        unlock_layers();
        return;
    }
    struct active_rules *leaving = active_rules_ref(layer->group->rules);
    // A message of several lines may go on under the group's other layers, unless it is collected.
    const bool ends_blocks =
        layer->queue != NULL || LIST_NEXT(LIST_FIRST(&layer->group->layers), in_group) == NULL;
    unlock_layers();
    finish_before_layer_change(ends_blocks ? leaving->rules : NULL);
    if (lock_layers()) {
        layer = find_layer(handle);
        if (layer != NULL) {
            remove_layer(layer);
        }
        unlock_layers();
    }
    active_rules_unref(leaving);
}

// Reading

struct room {
    char *next;
    size_t left;
};

static void fill_room(void *context, struct text text) {
    struct room *room = context;
    const size_t length = text.length < room->left ? text.length : room->left;
    room->next = length > 0 ? mempcpy(room->next, text.bytes, length) : room->next;
    room->left -= length;
}

ssize_t layer_read(int handle, char *out, size_t size) {
    if (!lock_acquire(&all.changing, LOCK_TIMEOUT_MS)) {
        return 0;
    }
    struct layer *layer = find_layer(handle);
    size_t length = 0;
    if (layer != NULL && layer->queue != NULL) {
        length = host_queue_read(layer->queue, out, size, SIZE_MAX);
        free_if_finished(layer);
    } else if (layer != NULL && layer->replay != NULL) {
        struct room room = {out, size};
        replay_write(layer->replay, text_of(""), fill_room, &room);
        length = size - room.left;
    }
    lock_release(&all.changing);
    return (ssize_t)length;
}

static ssize_t poll_layer(void *handle) {
    if (!lock_acquire(&all.changing, LOCK_TIMEOUT_MS)) {
        return 0;
    }
    struct layer *layer = find_layer(*(int *)handle);
    const bool may_have_more = layer != NULL && layer->queue != NULL && !free_if_finished(layer);
    const ssize_t bytes = may_have_more ? (ssize_t)host_queue_poll(layer->queue) : -1;
    lock_release(&all.changing);
    return bytes;
}

ssize_t layer_wait(int handle, int timeout_ms) {
    return handle == 0 ? (ssize_t)host_collected_bytes()
                       : host_wait(poll_layer, &handle, timeout_ms);
}

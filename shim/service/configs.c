#include "service/configs.h"

#include <unistd.h>

enum {
    REFCOUNT_BYTES = 2 // unlike any other of a service's segments
};

bool configs_find_refcount(const struct control *control, uid_t user, size_t index,
                           struct segment *refcount) {
    refcount->id = (int)(control->slots[index].refcount - 1);
    const struct shmid_ds *status = &refcount->status;
    return refcount->id >= 0 && shmctl(refcount->id, IPC_STAT, &refcount->status) == 0 &&
           status->shm_perm.cuid == user && status->shm_segsz == REFCOUNT_BYTES &&
           status->shm_nattch > 0;
}

struct text configs_text(const struct control *control, size_t index) {
    const size_t length = control->slots[index].length;
    if (index == MAX_CONFIGS || length > CONFIG_BYTES) {
        return text_of("");
    }
    return (struct text){control->configs[index], length};
}

// Its own place if it is listed, or else a free one.
static size_t place_for(const struct control *control, struct text config) {
    if (config.length > CONFIG_BYTES) {
        return MAX_CONFIGS;
    }
    for (size_t index = 0; index < MAX_CONFIGS; index++) {
        if (text_same(configs_text(control, index), config)) {
            return index;
        }
    }
    size_t index = 0;
    struct segment refcount;
    while (index < MAX_CONFIGS && configs_find_refcount(control, geteuid(), index, &refcount)) {
        index++;
    }
    return index;
}

static bool create_refcount(struct config_slot *slot) {
    const struct segment refcount = {.id = shmget(IPC_PRIVATE, REFCOUNT_BYTES, 0600)};
    if (refcount.id < 0) {
        return false;
    }
    const bool is_attached = segment_attach(&refcount, false) != NULL;
    // On Linux, others can attach it for as long as it lasts.
    shmctl(refcount.id, IPC_RMID, NULL);
    slot->refcount = (uint32_t)refcount.id + 1;
    return is_attached;
}

bool configs_enter(struct control *control, struct text config, uint64_t *bit) {
    const size_t index = place_for(control, config);
    *bit = index < MAX_CONFIGS ? 1ULL << index : 0;
    struct segment refcount;
    if (configs_find_refcount(control, geteuid(), index, &refcount) &&
        segment_attach(&refcount, false) != NULL) {
        return true;
    }
    if (index < MAX_CONFIGS) {
        memcpy(control->configs[index], config.bytes, config.length);
        control->slots[index].length = (uint32_t)config.length;
    }
    return create_refcount(&control->slots[index]);
}

#include "service/configs.h"

#include "service/packing.h"

#include <unistd.h>

enum {
    REFCOUNT_BYTES = 2 // unlike any other of a service's segments
};

struct location location_of(const char *path) {
    struct buffer folder = {0};
    buffer_append(&folder, (struct text){path, strlen(path) - strlen(basename(path))});
    struct location location = {0};
    struct stat status;
    if (stat(path, &status) == 0) {
        location.file = file_id_of(&status);
    }
    if (buffer_append_byte(&folder, '\0') && stat(folder.bytes, &status) == 0) {
        location.folder = file_id_of(&status);
    }
    buffer_free(&folder);
    return location;
}

void configs_pack(struct text request, struct text files, struct buffer *packed) {
    pack_item(request, packed);
    for (struct text item; unpack_item(&files, &item);) {
        const struct location location = location_of(item.bytes);
        pack_file(&(struct rule_file){item.bytes, {(const char *)&location, sizeof location}},
                  packed);
    }
}

bool configs_find_refcount(const struct control *control, uid_t user, size_t index,
                           struct segment *refcount) {
    refcount->id = (int)(control->slots[index].refcount - 1);
    const struct shmid_ds *status = &refcount->status;
    return refcount->id >= 0 && shmctl(refcount->id, IPC_STAT, &refcount->status) == 0 &&
           status->shm_perm.cuid == user && status->shm_segsz == REFCOUNT_BYTES &&
           status->shm_nattch > 0;
}

// The result lies in the shared memory, where it may change at any time.
static struct text listed_config(const struct control *control, size_t index) {
    const size_t length = control->slots[index].length;
    return (struct text){control->configs[index], length <= CONFIG_BYTES ? length : 0};
}

static bool is_listed_as_broken(const struct control *control, size_t index) {
    return (control->broken_configs >> index & 1) != 0;
}

// The config's own slot if it is listed, or else a free one.
static size_t slot_for(const struct control *control, struct text packed, bool is_broken) {
    if (packed.length > CONFIG_BYTES) {
        return MAX_CONFIGS;
    }
    for (size_t index = 0; index < MAX_CONFIGS; index++) {
        if (text_same(listed_config(control, index), packed) &&
            is_listed_as_broken(control, index) == is_broken) {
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

bool configs_register(struct control *control, struct text packed, bool is_broken, uint64_t *bit) {
    const size_t index = slot_for(control, packed, is_broken);
    *bit = index < MAX_CONFIGS ? 1ULL << index : 0;
    struct segment refcount;
    if (configs_find_refcount(control, geteuid(), index, &refcount) &&
        segment_attach(&refcount, false) != NULL) {
        return true;
    }
    if (index < MAX_CONFIGS) {
        memcpy(control->configs[index], packed.bytes, packed.length);
        control->slots[index].length = (uint32_t)packed.length;
        control->broken_configs = (control->broken_configs & ~*bit) | (is_broken ? *bit : 0);
    }
    return create_refcount(&control->slots[index]);
}

bool configs_read(const struct control *control, uid_t user, size_t index, struct config *config) {
    *config = (struct config){.is_broken = is_listed_as_broken(control, index)};
    buffer_append(&config->packed, listed_config(control, index));
    config->locations = buffer_text(&config->packed);
    struct text request;
    if (!unpack_item(&config->locations, &request) || !unpack_setup(request, &config->request)) {
        buffer_free(&config->packed);
        return false;
    }
    struct segment refcount;
    if (configs_find_refcount(control, user, index, &refcount)) {
        config->processes = refcount.status.shm_nattch;
        config->refcount_id = refcount.id;
    }
    return true;
}

bool configs_find_location(const struct config *config, const char *path,
                           struct location *location) {
    const size_t path_size = strlen(path) + 1;
    struct text list = config->locations;
    for (struct text item; unpack_item(&list, &item);) {
        if (item.length == path_size + sizeof *location &&
            memcmp(item.bytes, path, path_size) == 0) {
            memcpy(location, item.bytes + path_size, sizeof *location);
            return true;
        }
    }
    return false;
}

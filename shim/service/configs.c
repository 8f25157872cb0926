#include "service/configs.h"

#include "service/packing.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

enum {
    REFCOUNT_BYTES = 2 // unlike any other of a service's segments
};

struct file_id file_id_at(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 ? file_id_of(&status) : (struct file_id){0};
}

struct location location_of(const char *path) {
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s", (int)(basename(path) - path), path);
    return (struct location){file_id_at(path), file_id_at(folder)};
}

static void pack_config(const struct rule_inputs *inputs, struct buffer *packed) {
    pack_item(buffer_text(&inputs->request), packed);
    struct text files = buffer_text(&inputs->files);
    for (struct text item; unpack_item(&files, &item);) {
        const struct location location = location_of(item.bytes);
        pack_file(&(struct rule_file){item.bytes, {(const char *)&location, sizeof location}},
                  packed);
    }
}

struct segment configs_refcount(const struct control *control, uid_t user, size_t index) {
    struct segment refcount = {.id = (int)(control->slots[index].refcount - 1)};
    const bool is_found =
        refcount.id >= 0 && shmctl(refcount.id, IPC_STAT, &refcount.status) == 0 &&
        refcount.status.shm_perm.cuid == user && refcount.status.shm_segsz == REFCOUNT_BYTES;
    return is_found ? refcount : (struct segment){0};
}

// The result lies in the shared memory, where it may change at any time.
static struct text listed_config(const struct control *control, size_t index) {
    const size_t length = control->slots[index].length;
    return (struct text){control->configs[index], length <= CONFIG_BYTES ? length : 0};
}

// The config's own slot if it is listed, or else a free one.
static size_t slot_for(const struct control *control, struct text packed, bool is_broken) {
    if (packed.length > CONFIG_BYTES) {
        return MAX_CONFIGS;
    }
    for (size_t index = 0; index < MAX_CONFIGS; index++) {
        if (text_same(listed_config(control, index), packed) &&
            control->slots[index].is_broken == is_broken) {
            return index;
        }
    }
    size_t index = 0;
    while (index < MAX_CONFIGS &&
           configs_refcount(control, geteuid(), index).status.shm_nattch > 0) {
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

bool configs_register(struct control *control, const struct rule_inputs *inputs, uint64_t *bit) {
    struct buffer packed = {0};
    pack_config(inputs, &packed);
    const size_t index = slot_for(control, buffer_text(&packed), inputs->has_error);
    if (index < MAX_CONFIGS) {
        memcpy(control->configs[index], buffer_text(&packed).bytes, packed.length);
        control->slots[index].length = (uint16_t)packed.length;
        control->slots[index].is_broken = inputs->has_error;
    }
    buffer_free(&packed);
    *bit = index < MAX_CONFIGS ? 1ULL << index : 0;
    const struct segment refcount = configs_refcount(control, geteuid(), index);
    return (refcount.status.shm_nattch > 0 && segment_attach(&refcount, false) != NULL) ||
           create_refcount(&control->slots[index]);
}

bool configs_read(const struct control *control, uid_t user, size_t index, struct config *config) {
    const struct text listed = listed_config(control, index);
    memcpy(config->packed, listed.bytes, listed.length);
    config->locations = (struct text){config->packed, listed.length};
    config->refcount = configs_refcount(control, user, index);
    struct text request;
    return unpack_item(&config->locations, &request) && unpack_request(request, &config->request);
}

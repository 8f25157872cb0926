#include "service/setups.h"

#include <unistd.h>

enum {
    WITNESS_BYTES = 2 // unlike any other of a service's segments
};

bool setups_find_witness(const struct control *control, uid_t user, size_t index,
                         struct segment *witness) {
    witness->id = (int)(control->slots[index].witness - 1);
    const struct shmid_ds *status = &witness->status;
    return witness->id >= 0 && shmctl(witness->id, IPC_STAT, &witness->status) == 0 &&
           status->shm_perm.cuid == user && status->shm_segsz == WITNESS_BYTES &&
           status->shm_nattch > 0;
}

struct text setups_text(const struct control *control, size_t index) {
    const size_t length = control->slots[index].length;
    if (index == MAX_SETUPS || length > SETUP_BYTES) {
        return text_of("");
    }
    return (struct text){control->setups[index], length};
}

// Its own place if it is listed, or else a free one.
static size_t place_for(const struct control *control, struct text setup) {
    if (setup.length > SETUP_BYTES) {
        return MAX_SETUPS;
    }
    for (size_t index = 0; index < MAX_SETUPS; index++) {
        if (text_same(setups_text(control, index), setup)) {
            return index;
        }
    }
    size_t index = 0;
    struct segment witness;
    while (index < MAX_SETUPS && setups_find_witness(control, geteuid(), index, &witness)) {
        index++;
    }
    return index;
}

static bool create_witness(struct setup_slot *slot) {
    const struct segment witness = {.id = shmget(IPC_PRIVATE, WITNESS_BYTES, 0600)};
    if (witness.id < 0) {
        return false;
    }
    const bool is_attached = segment_attach(&witness, false) != NULL;
    // On Linux, others can attach it for as long as it lasts.
    shmctl(witness.id, IPC_RMID, NULL);
    slot->witness = (uint32_t)witness.id + 1;
    return is_attached;
}

bool setups_enter(struct control *control, struct text setup, uint64_t *bit) {
    const size_t index = place_for(control, setup);
    *bit = index < MAX_SETUPS ? 1ULL << index : 0;
    struct segment witness;
    if (setups_find_witness(control, geteuid(), index, &witness) &&
        segment_attach(&witness, false) != NULL) {
        return true;
    }
    if (index < MAX_SETUPS) {
        memcpy(control->setups[index], setup.bytes, setup.length);
        control->slots[index].length = (uint32_t)setup.length;
    }
    return create_witness(&control->slots[index]);
}

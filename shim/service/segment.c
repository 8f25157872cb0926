#include "service/segment.h"

#include "base/hash.h"

#include <errno.h>
#include <unistd.h>

// Anyone can take a key, so each segment has several to choose from.
enum {
    KEY_CHOICES = 8
};

static key_t key_of(const char *name, uid_t user, enum segment_kind kind, int choice) {
    const uint64_t hash = hash_combine(
        hash_combine(hash_combine(hash_text(text_of(name)), user), kind), (uint64_t)choice);
    return (key_t)(hash >> 33) | 1; // never IPC_PRIVATE
}

// The creator is the one thing about a segment that nobody can change.
static bool is_users(key_t key, uid_t user, struct segment *segment) {
    segment->id = shmget(key, 0, 0);
    return segment->id >= 0 && shmctl(segment->id, IPC_STAT, &segment->status) == 0 &&
           segment->status.shm_perm.cuid == user;
}

bool segment_find(const char *name, uid_t user, enum segment_kind kind, struct segment *segment) {
    for (int choice = 0; choice < KEY_CHOICES; choice++) {
        if (is_users(key_of(name, user, kind, choice), user, segment)) {
            return true;
        }
    }
    return false;
}

bool segment_obtain(const char *name, enum segment_kind kind, size_t size,
                    struct segment *segment) {
    const uid_t user = geteuid();
    if (segment_find(name, user, kind, segment)) {
        errno = EINVAL;
        return segment->status.shm_segsz == size;
    }
    for (int choice = 0; choice < KEY_CHOICES; choice++) {
        const key_t key = key_of(name, user, kind, choice);
        if (shmget(key, size, IPC_CREAT | IPC_EXCL | SHM_NORESERVE | 0600) < 0 && errno != EEXIST) {
            return false;
        }
        if (is_users(key, user, segment) && segment->status.shm_segsz == size) {
            return true;
        }
    }
    errno = EEXIST;
    return false;
}

// Linux returns the last index from SHM_INFO, and the id from SHM_STAT. gVisor returns 0 from both:
// there the index is the id, and `used_ids` is the last of them.
bool segment_next(struct segment_cursor *cursor, struct segment *segment) {
    if (cursor->index == 0) {
        struct shm_info info = {0};
        const int last_index = shmctl(0, SHM_INFO, (struct shmid_ds *)&info);
        cursor->last_index = last_index != 0 ? last_index : info.used_ids;
    }
    while (cursor->index <= cursor->last_index) {
        const int index = cursor->index++;
        const int id = shmctl(index, SHM_STAT, &segment->status);
        if (id >= 0) {
            segment->id = id != 0 ? id : index;
            return true;
        }
    }
    return false;
}

bool segments_are_scarce(void) {
    struct shm_info used;
    struct shminfo limits;
    return shmctl(0, SHM_INFO, (struct shmid_ds *)&used) > 0 &&
           shmctl(0, IPC_INFO, (struct shmid_ds *)&limits) >= 0 &&
           ((unsigned long)used.used_ids > limits.shmmni / 2 || used.shm_tot > limits.shmall / 2);
}

bool segment_is(const struct segment *segment, const char *name, enum segment_kind kind) {
    const struct ipc_perm *owner = &segment->status.shm_perm;
    for (int choice = 0; choice < KEY_CHOICES; choice++) {
        if (owner->__key == key_of(name, owner->cuid, kind, choice)) {
            return true;
        }
    }
    return false;
}

void *segment_attach(const struct segment *segment, bool writable) {
    void *memory = shmat(segment->id, NULL, writable ? 0 : SHM_RDONLY);
    return (intptr_t)memory != -1 ? memory : NULL;
}

void segment_detach(const void *memory) {
    if (memory != NULL) {
        shmdt(memory);
    }
}

bool segment_is_removed(const struct segment *segment) {
    struct shmid_ds status;
    return shmctl(segment->id, IPC_STAT, &status) != 0 || (status.shm_perm.mode & SHM_DEST) != 0;
}

void segment_remove(const char *name, uid_t user, enum segment_kind kind) {
    struct segment segment;
    if (segment_find(name, user, kind, &segment)) {
        shmctl(segment.id, IPC_RMID, NULL);
    }
}

// The control segment goes last, as its lock keeps others from joining meanwhile.
void segment_remove_all(const char *name, uid_t user) {
    segment_remove(name, user, SEGMENT_PRESENCE);
    segment_remove(name, user, SEGMENT_COUNTS);
    segment_remove(name, user, SEGMENT_CONTROL);
}

#include "service/segment.h"

#include "base/hash.h"
#include "service/mix.h"

#include <errno.h>
#include <unistd.h>

// Anyone can take a key, so each segment has several to choose from.
enum {
    KEY_CHOICES = 8
};

static key_t key_of(const char *name, uid_t user, enum segment_kind kind, int choice) {
    const uint64_t hash = mix(mix(mix(hash_text(text_of(name)), user), kind), (uint64_t)choice);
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
        return true;
    }
    for (int choice = 0; choice < KEY_CHOICES; choice++) {
        const key_t key = key_of(name, user, kind, choice);
        if (shmget(key, size, IPC_CREAT | IPC_EXCL | SHM_NORESERVE | 0600) < 0 && errno != EEXIST) {
            return false;
        }
        if (is_users(key, user, segment)) {
            return true;
        }
    }
    errno = EEXIST;
    return false;
}

bool segment_next(int *cursor, struct segment *segment) {
    struct shm_info info;
    const int last = shmctl(0, SHM_INFO, (struct shmid_ds *)&info);
    while (*cursor <= last) {
        segment->id = shmctl((*cursor)++, SHM_STAT, &segment->status);
        if (segment->id >= 0) {
            return true;
        }
    }
    return false;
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

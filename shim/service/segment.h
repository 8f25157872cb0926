// A service's System V shared memory. Unlike a mapped file, a segment cannot shrink under its
// users, needs no descriptor or folder, and knows how many processes have it attached.
// Segments are found from the name and the user alone, never through anything stored in them.
#pragma once

#include <stdbool.h>
#include <sys/shm.h>

enum segment_kind {
    SEGMENT_CONTROL,
    SEGMENT_COUNTS,
    SEGMENT_PRESENCE, // holds nothing: only members attach it, so that the kernel counts them
};

struct segment {
    int id;
    struct shmid_ds status;
};

// Finds only what `user` has created.
bool segment_find(const char *name, uid_t user, enum segment_kind kind, struct segment *segment);

// Finds this user's, or creates it. False with errno.
bool segment_obtain(const char *name, enum segment_kind kind, size_t size, struct segment *segment);

// All zeros is the start.
struct segment_cursor {
    int index;
    int last_index;
};

// Iterates over all the segments that this user can read.
bool segment_next(struct segment_cursor *cursor, struct segment *segment);
bool segment_is(const struct segment *segment, const char *name, enum segment_kind kind);

// NULL with errno. Memory that is attached read-only can never be made writable.
void *segment_attach(const struct segment *segment, bool writable);
void segment_detach(const void *memory);

// Whether more than half of the segments or pages that the system allows are in use.
bool segments_are_scarce(void);

bool segment_is_removed(const struct segment *segment);
void segment_remove(const char *name, uid_t user, enum segment_kind kind);
void segment_remove_all(const char *name, uid_t user);

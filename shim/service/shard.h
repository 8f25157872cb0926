// A shard is one user's part of a service, seen from outside. Mostly it is the whole service. But a
// worker that gives up root and then runs another program cannot attach root's memory again, so it
// makes a shard of its own, which the token that it inherited ties to root's.
#pragma once

#include "service/control.h"
#include "service/counts.h"
#include "service/segment.h"

struct shard {
    char name[MAX_SERVICE_NAME_LENGTH + 1];
    uid_t user;
    gid_t group;
    enum control_state state;
    struct segment presence; // all zeros if it is missing
    uint64_t token;
    // NULL unless the shard is valid.
    struct control *control;
    struct counts *counts;
    int counts_id;
};

// Attaches the shard whose control segment this is, without becoming one of its processes. With a
// `name` of NULL, it may have any. False if it is no such segment, or is out of this user's reach.
bool shard_open(const char *name, const struct segment *control, bool writable,
                struct shard *shard);
void shard_close(struct shard *shard);

// Opens the next shard that shard_open accepts.
bool shard_next(const char *name, struct segment_cursor *cursor, bool writable,
                struct shard *shard);

// As of shard_open.
static inline size_t shard_processes(const struct shard *shard) {
    return shard->presence.status.shm_nattch;
}

static inline bool shard_belongs_to(const struct shard *shard, uint64_t roots_token) {
    return shard->user != 0 && roots_token != 0 && shard->token == roots_token;
}

// Whether a run goes on although this user's shard has no process: its last one is in the middle
// of exec, or root's workers run as other users.
bool shard_will_be_rejoined(const struct shard *shard);

// Frees a shard that was opened for writing. False if it has a process.
bool shard_remove(const struct shard *shard);

// Frees this user's ended shards, oldest first, until the rest are within the limits. Otherwise a
// service name for each job would use up the system's shared memory.
void shards_evict_ended(void);

// One user's shard of a service, seen from outside. Mostly that is the whole service. But a worker
// that gives up root and then runs another program cannot attach root's memory again, so it makes
// a shard of its own, which the token that it inherited ties to root's.
#pragma once

#include "service/control.h"
#include "service/counts.h"
#include "service/segment.h"

struct shard {
    uid_t user;
    gid_t group;
    enum control_state state;
    size_t processes;
    uint64_t token;
    // NULL unless the shard is valid.
    struct control *control;
    struct counts *counts;
    int counts_id;
};

// Attaches the shard whose control segment this is. It does not count as one of its processes.
void shard_open(const char *name, const struct segment *control, bool writable,
                struct shard *shard);
void shard_close(struct shard *shard);

size_t shard_count_processes(const char *name, uid_t user);

// Opens the next shard of this name that the user can read, from a `cursor` of 0.
bool shard_next(const char *name, int *cursor, bool writable, struct shard *shard);

static inline bool shard_belongs_to(const struct shard *shard, uint64_t roots_token) {
    return shard->user != 0 && roots_token != 0 && shard->token == roots_token;
}

// One user's share of a service, seen from outside. Mostly that is the whole service. But a worker
// that gives up root and then runs another program cannot attach root's memory again, so it makes
// a share of its own, which the token that it inherited ties to root's.
#pragma once

#include "service/control.h"
#include "service/counts.h"
#include "service/segment.h"

struct share {
    uid_t user;
    gid_t group;
    enum control_state state;
    size_t processes;
    uint64_t token;
    // NULL unless the share is sound.
    struct control *control;
    struct counts *counts;
    int counts_id;
};

// Attaches the share whose control segment this is. It does not count as one of its processes.
void share_open(const char *name, const struct segment *control, bool writable,
                struct share *share);
void share_close(struct share *share);

size_t share_count_processes(const char *name, uid_t user);

// Opens the next share of this name that the user can read, from a `cursor` of 0.
bool share_next(const char *name, int *cursor, bool writable, struct share *share);

static inline bool share_belongs_to(const struct share *share, uint64_t roots_token) {
    return share->user != 0 && roots_token != 0 && share->token == roots_token;
}

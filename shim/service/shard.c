#include "service/shard.h"

#include <unistd.h>

size_t shard_count_processes(const char *name, uid_t user) {
    struct segment presence;
    return segment_find(name, user, SEGMENT_PRESENCE, &presence) ? presence.status.shm_nattch : 0;
}

static enum control_state attach(const char *name, const struct segment *control, bool writable,
                                 struct shard *shard) {
    if (control->status.shm_segsz != sizeof *shard->control) {
        return CONTROL_OTHER_VERSION;
    }
    shard->control = segment_attach(control, writable);
    const enum control_state state =
        shard->control != NULL ? control_check(shard->control, name) : CONTROL_DAMAGED;
    if (state != CONTROL_VALID) {
        return state;
    }
    shard->token = shard->control->token;
    struct segment counts;
    if (segment_find(name, shard->user, SEGMENT_COUNTS, &counts) &&
        counts.status.shm_segsz == sizeof *shard->counts) {
        shard->counts = segment_attach(&counts, writable);
        shard->counts_id = counts.id;
    }
    const bool is_valid = shard->counts != NULL && shard->counts->magic == SERVICE_MAGIC;
    return is_valid ? CONTROL_VALID : CONTROL_DAMAGED;
}

void shard_open(const char *name, const struct segment *control, bool writable,
                struct shard *shard) {
    const struct ipc_perm *creator = &control->status.shm_perm;
    *shard = (struct shard){.user = creator->cuid, .group = creator->cgid};
    shard->processes = shard_count_processes(name, shard->user);
    shard->state = attach(name, control, writable, shard);
    if (shard->state != CONTROL_VALID) {
        shard_close(shard);
    }
}

void shard_close(struct shard *shard) {
    segment_detach(shard->control);
    segment_detach(shard->counts);
    shard->control = NULL;
    shard->counts = NULL;
}

bool shard_next(const char *name, int *cursor, bool writable, struct shard *shard) {
    for (struct segment segment; segment_next(cursor, &segment);) {
        // Another user may have opened its own to everyone.
        const bool is_in_reach = geteuid() == 0 || segment.status.shm_perm.cuid == geteuid();
        if (is_in_reach && segment_is(&segment, name, SEGMENT_CONTROL)) {
            shard_open(name, &segment, writable, shard);
            return true;
        }
    }
    return false;
}

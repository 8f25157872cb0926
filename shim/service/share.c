#include "service/share.h"

#include <unistd.h>

size_t share_count_processes(const char *name, uid_t user) {
    struct segment presence;
    return segment_find(name, user, SEGMENT_PRESENCE, &presence) ? presence.status.shm_nattch : 0;
}

static enum control_state attach(const char *name, const struct segment *control, bool writable,
                                 struct share *share) {
    if (control->status.shm_segsz != sizeof *share->control) {
        return CONTROL_OTHER_VERSION;
    }
    share->control = segment_attach(control, writable);
    const enum control_state state =
        share->control != NULL ? control_check(share->control, name) : CONTROL_DAMAGED;
    if (state != CONTROL_SOUND) {
        return state;
    }
    share->token = share->control->token;
    struct segment counts;
    if (segment_find(name, share->user, SEGMENT_COUNTS, &counts) &&
        counts.status.shm_segsz == sizeof *share->counts) {
        share->counts = segment_attach(&counts, writable);
        share->counts_id = counts.id;
    }
    const bool is_sound = share->counts != NULL && share->counts->magic == SERVICE_MAGIC;
    return is_sound ? CONTROL_SOUND : CONTROL_DAMAGED;
}

void share_open(const char *name, const struct segment *control, bool writable,
                struct share *share) {
    const struct ipc_perm *creator = &control->status.shm_perm;
    *share = (struct share){.user = creator->cuid, .group = creator->cgid};
    share->processes = share_count_processes(name, share->user);
    share->state = attach(name, control, writable, share);
    if (share->state != CONTROL_SOUND) {
        share_close(share);
    }
}

void share_close(struct share *share) {
    segment_detach(share->control);
    segment_detach(share->counts);
    share->control = NULL;
    share->counts = NULL;
}

bool share_next(const char *name, int *cursor, bool writable, struct share *share) {
    for (struct segment segment; segment_next(cursor, &segment);) {
        // Another user may have opened its own to everyone.
        const bool is_in_reach = geteuid() == 0 || segment.status.shm_perm.cuid == geteuid();
        if (is_in_reach && segment_is(&segment, name, SEGMENT_CONTROL)) {
            share_open(name, &segment, writable, share);
            return true;
        }
    }
    return false;
}

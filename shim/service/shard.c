#include "service/shard.h"

#include "base/clock.h"

#include <sys/stat.h>
#include <unistd.h>

enum {
    EXEC_SECONDS = 2 // from leaving the old program to starting the new
};

// The memory may be another user's, so the name is safe to show only because of these checks.
static bool read_name(const struct segment *segment, char *name) {
    const struct control *control =
        segment->status.shm_segsz == sizeof *control ? segment_attach(segment, false) : NULL;
    if (control == NULL) {
        return false;
    }
    *(char *)mempcpy(name, control->name, MAX_SERVICE_NAME_LENGTH) = '\0';
    segment_detach(control);
    return is_service_name(name);
}

static enum control_state attach(const struct segment *control, bool writable,
                                 struct shard *shard) {
    if (control->status.shm_segsz != sizeof *shard->control) {
        return CONTROL_OTHER_VERSION;
    }
    shard->control = segment_attach(control, writable);
    const enum control_state state =
        shard->control != NULL ? control_check(shard->control, shard->name) : CONTROL_DAMAGED;
    if (state != CONTROL_VALID) {
        return state;
    }
    shard->token = shard->control->token;
    struct segment counts;
    if (segment_find(shard->name, shard->user, SEGMENT_COUNTS, &counts) &&
        counts.status.shm_segsz == sizeof *shard->counts) {
        shard->counts = segment_attach(&counts, writable);
        shard->counts_id = counts.id;
    }
    const bool is_valid = shard->counts != NULL && shard->counts->magic == SERVICE_MAGIC;
    return is_valid ? CONTROL_VALID : CONTROL_DAMAGED;
}

bool shard_open(const char *name, const struct segment *control, bool writable,
                struct shard *shard) {
    const struct ipc_perm *creator = &control->status.shm_perm;
    *shard = (struct shard){.user = creator->cuid, .group = creator->cgid};
    // Another user may have opened its own segments to everyone.
    if (shard->user != geteuid() && geteuid() != 0) {
        return false;
    }
    if (name != NULL) {
        memcpy(shard->name, name, strnlen(name, MAX_SERVICE_NAME_LENGTH));
    } else if (!read_name(control, shard->name)) {
        return false;
    }
    if (!segment_is(control, name != NULL ? name : shard->name, SEGMENT_CONTROL)) {
        return false;
    }
    if (!segment_find(shard->name, shard->user, SEGMENT_PRESENCE, &shard->presence)) {
        shard->presence = (struct segment){0};
    }
    shard->state = attach(control, writable, shard);
    if (shard->state != CONTROL_VALID) {
        shard_close(shard);
    }
    return true;
}

void shard_close(struct shard *shard) {
    segment_detach(shard->control);
    segment_detach(shard->counts);
    shard->control = NULL;
    shard->counts = NULL;
}

bool shard_next(const char *name, struct segment_cursor *cursor, bool writable,
                struct shard *shard) {
    for (struct segment segment; segment_next(cursor, &segment);) {
        if (shard_open(name, &segment, writable, shard)) {
            return true;
        }
    }
    return false;
}

// exec detaches a process, which then joins again. One that has ended has no executable.
static bool last_member_is_in_exec(const struct shmid_ds *presence) {
    if (clock_wall_ms() / 1000 - presence->shm_dtime > EXEC_SECONDS) {
        return false;
    }
    struct buffer path = {0};
    buffer_append_string(&path, "/proc/");
    buffer_append_number(&path, (uint64_t)presence->shm_lpid);
    buffer_append(&path, (struct text){"/exe", sizeof "/exe"});
    const bool is_alive = presence->shm_lpid == getpid() ||
                          (!path.failed && stat(path.bytes, &(struct stat){0}) == 0);
    buffer_free(&path);
    return is_alive;
}

bool shard_will_be_rejoined(const struct shard *shard) {
    bool goes_on = last_member_is_in_exec(&shard->presence.status);
    struct segment_cursor cursor = {0};
    struct shard other;
    while (!goes_on && shard->user == 0 && shard_next(shard->name, &cursor, false, &other)) {
        goes_on = shard_belongs_to(&other, shard->token) && shard_processes(&other) > 0;
        shard_close(&other);
    }
    return goes_on;
}

// The lock keeps a process from joining between the check and the removal.
bool shard_remove(const struct shard *shard) {
    const uint32_t key = shard->control != NULL ? control_lock(shard->control) : 0;
    struct segment presence;
    const bool has_ended = !segment_find(shard->name, shard->user, SEGMENT_PRESENCE, &presence) ||
                           presence.status.shm_nattch == 0;
    if (has_ended) {
        segment_remove_all(shard->name, shard->user);
    }
    if (shard->control != NULL) {
        control_unlock(shard->control, key);
    }
    return has_ended;
}

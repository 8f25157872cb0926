#include "service/shard.h"

#include "base/clock.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    EXEC_SECONDS = 2, // from leaving the old program to starting the new
    MAX_ENDED_SERVICES = 256,
    MAX_ENDED_MESSAGE_BYTES = 256 * 1024 * 1024,
    MAX_REMOVALS = 8, // at one start, as the application waits for them
};

// The memory may be another user's, so the name is safe to show only because of these checks.
static bool read_name(const struct segment *segment, char *name) {
    const struct control *control = segment_attach(segment, false);
    if (control == NULL) {
        return false;
    }
    *(char *)mempcpy(name, control->name, MAX_SERVICE_NAME_LENGTH) = '\0';
    segment_detach(control);
    return is_service_name(name);
}

static enum control_state attach(const struct segment *control, bool writable,
                                 struct shard *shard) {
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
    const bool is_in_reach = shard->user == geteuid() || geteuid() == 0;
    if (!is_in_reach || control->status.shm_segsz != sizeof(struct control)) {
        return false;
    }
    if (name != NULL) {
        memcpy(shard->name, name, strnlen(name, MAX_SERVICE_NAME_LENGTH));
    } else if (!read_name(control, shard->name)) {
        return false;
    }
    if (!segment_is(control, name ?: shard->name, SEGMENT_CONTROL)) {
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
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/exe", presence->shm_lpid);
    return presence->shm_lpid == getpid() || stat(path, &(struct stat){0}) == 0;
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

struct ended_service {
    struct segment control;
    size_t message_bytes;
    time_t end_seconds;
    int64_t started_ms; // orders those that ended in the same second
};

static size_t message_bytes(const struct counts *counts) {
    size_t bytes = 0;
    for (size_t i = 0; counts != NULL && i < counts_stripes_in_use(counts); i++) {
        const uint64_t written = counts->stripes[i].dropped.end;
        bytes += written < RING_BYTES ? written : RING_BYTES;
    }
    return bytes;
}

// Appends a struct ended_service for each, and returns the sum of their message bytes.
static size_t list_ended(struct buffer *list) {
    size_t bytes = 0;
    struct segment_cursor cursor = {0};
    for (struct segment segment; segment_next(&cursor, &segment);) {
        struct shard shard;
        if (segment.status.shm_perm.cuid == geteuid() && segment.status.shm_nattch == 0 &&
            shard_open(NULL, &segment, false, &shard)) {
            const struct ended_service ended = {
                segment, message_bytes(shard.counts), shard.presence.status.shm_dtime,
                shard.control != NULL ? shard.control->started_ms : 0};
            buffer_append(list, (struct text){(const char *)&ended, sizeof ended});
            bytes += ended.message_bytes;
            shard_close(&shard);
        }
    }
    return bytes;
}

static struct ended_service take_oldest(struct ended_service *list, size_t *count) {
    struct ended_service *oldest = list;
    for (struct ended_service *ended = list; ended < list + *count; ended++) {
        if (ended->end_seconds < oldest->end_seconds ||
            (ended->end_seconds == oldest->end_seconds && ended->started_ms < oldest->started_ms)) {
            oldest = ended;
        }
    }
    const struct ended_service taken = *oldest;
    *oldest = list[--*count];
    return taken;
}

void shards_evict_ended(void) {
    struct buffer list = {0};
    size_t bytes = list_ended(&list);
    size_t count = list.length / sizeof(struct ended_service);
    int removed = 0;
    while (
        count > 0 && removed < MAX_REMOVALS &&
        (count > MAX_ENDED_SERVICES || bytes > MAX_ENDED_MESSAGE_BYTES || segments_are_scarce())) {
        const struct ended_service oldest = take_oldest((struct ended_service *)list.bytes, &count);
        bytes -= oldest.message_bytes;
        struct shard shard;
        if (shard_open(NULL, &oldest.control, true, &shard)) {
            removed += !shard_will_be_rejoined(&shard) && shard_remove(&shard);
            shard_close(&shard);
        }
    }
    buffer_free(&list);
}

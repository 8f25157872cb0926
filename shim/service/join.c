#include "service/join.h"

#include "base/environment.h"
#include "service/configs.h"
#include "service/probe.h"
#include "service/shard.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <unistd.h>

// NAME:TOKEN
static const char MEMBER_VARIABLE[] = "QUIET_MEMBER";

static const char *const REMOVED = "its shared memory was removed";

enum {
    ATTEMPTS = 4
};

static const char *refusal(void) {
    switch (errno) {
    case EEXIST:
        return "another user has taken its keys (see ipcs -m)";
    case ENOSPC:
    case EINVAL:
        return "the system's limits refuse its shared memory (see ipcs -l)";
    case ENOMEM:
        return "there is no room for its shared memory";
    default:
        return "the system does not allow System V shared memory";
    }
}

bool join_inherited_name(char *name) {
    const char *member = environment_get(MEMBER_VARIABLE);
    const size_t length = member != NULL ? strcspn(member, ":") : 0;
    if (length == 0 || length > MAX_SERVICE_NAME_LENGTH || member[length] != ':') {
        return false;
    }
    *(char *)mempcpy(name, member, length) = '\0';
    return true;
}

static uint64_t inherited_token(const char *name) {
    char inherited[MAX_SERVICE_NAME_LENGTH + 1];
    if (!join_inherited_name(inherited) || strcmp(inherited, name) != 0) {
        return 0;
    }
    return strtoull(environment_get(MEMBER_VARIABLE) + strlen(name) + 1, NULL, 10);
}

static void pass_token_on(const char *name, uint64_t token) {
    char value[MAX_SERVICE_NAME_LENGTH + sizeof ":18446744073709551615"];
    snprintf(value, sizeof value, "%s:%" PRIu64, name, token);
    if (token != inherited_token(name)) {
        environment_set(MEMBER_VARIABLE, value);
    }
}

// Root's new run takes over the shards in which the last run's workers ran as other users.
static void restart_workers_shards(const struct shard *own, uint64_t token, bool paused) {
    struct segment_cursor cursor = {0};
    for (struct shard shard; shard_next(own->name, &cursor, true, &shard); shard_close(&shard)) {
        if (shard.control != NULL && shard_belongs_to(&shard, own->token)) {
            counts_start_run(shard.counts);
            control_start_run(shard.control, shard.name, token, paused);
        }
    }
}

static void start_run(struct control *control, const struct shard *own) {
    uint64_t token = inherited_token(own->name);
    if (token == 0 && getrandom(&token, sizeof token, GRND_NONBLOCK) != sizeof token) {
        token = 0;
    }
    const bool paused = environment_is_on("QUIET_PAUSED");
    // The dropped messages of earlier runs stay, as they may tell why the last one ended.
    if (own->state == CONTROL_VALID) {
        counts_start_run(own->counts);
    } else {
        segment_remove(own->name, own->user, SEGMENT_COUNTS);
    }
    control_start_run(control, own->name, token, paused);
    if (own->user == 0 && own->token != 0) {
        restart_workers_shards(own, token, paused);
    }
}

static bool run_is_over(const struct shard *own) {
    const bool descends_from_member = own->token != 0 && inherited_token(own->name) == own->token;
    return shard_processes(own) == 0 &&
           (own->state != CONTROL_VALID || (!descends_from_member && !shard_will_be_rejoined(own)));
}

static void *obtain_and_attach(const char *name, enum segment_kind kind, size_t size) {
    struct segment segment;
    const bool is_obtained = segment_obtain(name, kind, size, &segment);
    return is_obtained ? segment_attach(&segment, kind == SEGMENT_COUNTS) : NULL;
}

static const char *attach_all(const char *name, const struct segment *segment,
                              struct control *control, struct membership *membership) {
    struct counts *counts = obtain_and_attach(name, SEGMENT_COUNTS, sizeof *counts);
    const struct control *read_only = counts != NULL ? segment_attach(segment, false) : NULL;
    const void *presence = read_only != NULL ? obtain_and_attach(name, SEGMENT_PRESENCE, 1) : NULL;
    uint64_t config = 0;
    if (presence == NULL || !configs_register(control, &rule_inputs, &config)) {
        const char *why = refusal();
        segment_detach(counts);
        segment_detach(read_only);
        segment_detach(presence);
        return why;
    }
    counts->magic = SERVICE_MAGIC;
    // A core dump of these segments would fill in every page.
    madvise(counts, sizeof *counts, MADV_DONTDUMP);
    madvise((void *)read_only, sizeof *read_only, MADV_DONTDUMP);
    *membership = (struct membership){read_only, counts, config};
    pass_token_on(name, control->token);
    return NULL;
}

// `control` is `segment`, attached for writing.
static const char *join_under_lock(const char *name, const struct segment *segment,
                                   struct control *control, struct membership *membership) {
    struct shard own;
    if (segment_is_removed(segment) || !shard_open(name, segment, true, &own)) {
        return REMOVED;
    }
    const bool starts_run = run_is_over(&own);
    if (starts_run) {
        start_run(control, &own);
    }
    shard_close(&own);
    if (!starts_run && own.state != CONTROL_VALID) {
        return own.state == CONTROL_DAMAGED ? "its shared memory is damaged"
                                            : "it is running with another version of libquiet";
    }
    const char *why = attach_all(name, segment, control, membership);
    if (why != NULL && own.state != CONTROL_VALID) {
        segment_remove_all(name, own.user);
    }
    return why;
}

static const char *try_to_join(const char *name, struct membership *membership) {
    struct segment segment;
    if (!segment_find(name, geteuid(), SEGMENT_CONTROL, &segment)) {
        shards_evict_ended();
    }
    if (!segment_obtain(name, SEGMENT_CONTROL, sizeof(struct control), &segment)) {
        return refusal();
    }
    struct control *control = segment_attach(&segment, true);
    if (control == NULL) {
        const char *why = errno == EINVAL || errno == EIDRM ? REMOVED : refusal();
        if (segment.status.shm_atime == 0) {
            shmctl(segment.id, IPC_RMID, NULL);
        }
        return why;
    }
    const uint32_t key = control_lock(control);
    const char *why = join_under_lock(name, &segment, control, membership);
    control_unlock(control, key);
    segment_detach(control);
    return why;
}

const char *join_service(const char *name, struct membership *membership) {
    if (!probe_joining_is_safe()) {
        return "its seccomp filter may not allow shared memory (if it does, set QUIET_ALLOW_SHM=1)";
    }
    const char *why = REMOVED;
    for (int attempt = 0; attempt < ATTEMPTS && why == REMOVED; attempt++) {
        why = try_to_join(name, membership);
    }
    return why;
}

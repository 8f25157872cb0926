#include "service/join.h"

#include "base/clock.h"
#include "base/environment.h"
#include "service/configs.h"
#include "service/shard.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

// NAME:TOKEN
static const char MEMBER_VARIABLE[] = "QUIET_MEMBER";

static const char *const OTHER_VERSION = "it is running with another version of libquiet";
static const char *const DAMAGED = "its shared memory is damaged";
static const char *const REMOVED = "its shared memory was removed";

enum {
    ATTEMPTS = 4,
    EXEC_SECONDS = 2, // from leaving the old program to starting the new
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
    struct buffer value = {0};
    buffer_append_string(&value, name);
    buffer_append_byte(&value, ':');
    buffer_append_number(&value, token);
    if (token != inherited_token(name) && buffer_append_byte(&value, '\0') && !value.failed) {
        environment_set(MEMBER_VARIABLE, value.bytes);
    }
    buffer_free(&value);
}

// exec detaches a process, which then joins again. One that has ended has no executable.
static bool last_member_is_in_exec(const char *name) {
    struct segment presence;
    if (!segment_find(name, geteuid(), SEGMENT_PRESENCE, &presence) ||
        clock_wall_ms() / 1000 - presence.status.shm_dtime > EXEC_SECONDS) {
        return false;
    }
    struct buffer path = {0};
    buffer_append_string(&path, "/proc/");
    buffer_append_number(&path, (uint64_t)presence.status.shm_lpid);
    buffer_append(&path, (struct text){"/exe", sizeof "/exe"});
    const bool is_alive = presence.status.shm_lpid == getpid() ||
                          (!path.failed && stat(path.bytes, &(struct stat){0}) == 0);
    buffer_free(&path);
    return is_alive;
}

static bool runs_as_other_user(const char *name, uint64_t token) {
    bool is_running = false;
    struct shard shard;
    for (int cursor = 0; geteuid() == 0 && shard_next(name, &cursor, false, &shard);) {
        is_running |= shard_belongs_to(&shard, token) && shard.processes > 0;
        shard_close(&shard);
    }
    return is_running;
}

static void remove_other_users_shards(const char *name, uint64_t token) {
    struct shard shard;
    for (int cursor = 0; geteuid() == 0 && shard_next(name, &cursor, false, &shard);) {
        if (shard_belongs_to(&shard, token)) {
            segment_remove_all(name, shard.user);
        }
        shard_close(&shard);
    }
}

// Whether a service that nobody has attached is yet not over.
static bool goes_on(const char *name, uint64_t token) {
    return (token != 0 && inherited_token(name) == token) || last_member_is_in_exec(name) ||
           runs_as_other_user(name, token);
}

static void begin(struct control *control, const char *name) {
    uint64_t token = inherited_token(name);
    if (token == 0 && getrandom(&token, sizeof token, GRND_NONBLOCK) != sizeof token) {
        token = 0;
    }
    control->magic = 0;
    remove_other_users_shards(name, control->token);
    segment_remove(name, geteuid(), SEGMENT_COUNTS);
    control_start_run(control, name, token, environment_is_on("QUIET_PAUSED"));
}

static void *obtain_and_attach(const char *name, enum segment_kind kind, size_t size) {
    struct segment segment;
    if (!segment_obtain(name, kind, size, &segment)) {
        return NULL;
    }
    errno = EINVAL;
    return segment.status.shm_segsz == size ? segment_attach(&segment, kind == SEGMENT_COUNTS)
                                            : NULL;
}

// What a process joins with.
struct joiner {
    const char *name;
    struct text config;
    struct segment segment;  // the control segment
    struct control *control; // attached for writing
};

static const char *attach_all(const struct joiner *joiner, struct membership *membership) {
    const char *name = joiner->name;
    struct counts *counts = obtain_and_attach(name, SEGMENT_COUNTS, sizeof *counts);
    const struct control *read_only =
        counts != NULL ? segment_attach(&joiner->segment, false) : NULL;
    const void *presence = read_only != NULL ? obtain_and_attach(name, SEGMENT_PRESENCE, 1) : NULL;
    uint64_t config = 0;
    if (presence == NULL || !configs_enter(joiner->control, joiner->config, &config)) {
        const char *why = refusal();
        segment_detach(counts);
        segment_detach(read_only);
        segment_detach(presence);
        return why;
    }
    uint64_t unused = 0;
    atomic_compare_exchange_strong(&counts->magic, &unused, SERVICE_MAGIC);
    // Dumping them would fill in every page.
    madvise(counts, sizeof *counts, MADV_DONTDUMP);
    madvise((void *)read_only, sizeof *read_only, MADV_DONTDUMP);
    *membership = (struct membership){read_only, counts, config};
    return NULL;
}

static const char *join_under_lock(const struct joiner *joiner, struct membership *membership) {
    const char *name = joiner->name;
    struct control *control = joiner->control;
    if (segment_is_removed(&joiner->segment)) {
        return REMOVED;
    }
    const enum control_state state = control_check(control, name);
    const bool is_running = shard_count_processes(name, geteuid()) > 0;
    if (is_running && state != CONTROL_VALID) {
        return state == CONTROL_OTHER_VERSION ? OTHER_VERSION : DAMAGED;
    }
    const bool begins = !is_running && (state != CONTROL_VALID || !goes_on(name, control->token));
    if (begins) {
        begin(control, name);
    }
    const char *why = attach_all(joiner, membership);
    if (why != NULL && begins) {
        segment_remove_all(name, geteuid());
    }
    return why;
}

static const char *try_to_join(const char *name, struct text config,
                               struct membership *membership) {
    struct segment segment;
    if (!segment_obtain(name, SEGMENT_CONTROL, sizeof(struct control), &segment)) {
        return refusal();
    }
    if (segment.status.shm_segsz != sizeof(struct control)) {
        if (shard_count_processes(name, geteuid()) > 0) {
            return OTHER_VERSION;
        }
        shmctl(segment.id, IPC_RMID, NULL);
        return REMOVED;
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
    const char *why = join_under_lock(&(struct joiner){name, config, segment, control}, membership);
    if (why == NULL) {
        pass_token_on(name, control->token);
    }
    control_unlock(control, key);
    segment_detach(control);
    return why;
}

// The shim leaves this word when it sees a filter installed that would kill for joining.
static bool is_forbidden_by_filter(void) {
    const char *sandbox = environment_get("QUIET_SANDBOXED");
    return sandbox != NULL && strcmp(sandbox, "no-shm") == 0;
}

const char *join_service(const char *name, struct text config, struct membership *membership) {
    if (is_forbidden_by_filter()) {
        return "a seccomp filter forbids shared memory";
    }
    const char *why = REMOVED;
    for (int attempt = 0; attempt < ATTEMPTS && why == REMOVED; attempt++) {
        why = try_to_join(name, config, membership);
    }
    return why;
}

#include "cli/service/processes.h"

#include "cli/report.h"

#include <dirent.h>
#include <stdlib.h>

static FILE *open_proc_file(pid_t pid, const char *name) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
    return fopen(path, "re");
}

// The kernel lists a segment with its id as the inode, and its key in the name.
static bool shows_segment(const char *line, const struct segment *segment) {
    char name[32];
    snprintf(name, sizeof name, "/SYSV%08x", (unsigned)segment->status.shm_perm.__key);
    int id = -1;
    return strstr(line, name) != NULL && sscanf(line, "%*s %*s %*s %*s %d", &id) == 1 &&
           id == segment->id;
}

static bool has_attached(pid_t pid, const struct segment *segments, size_t count) {
    FILE *maps = open_proc_file(pid, "maps");
    if (maps == NULL) {
        return false;
    }
    bool is_found = false;
    char line[256];
    while (!is_found && fgets(line, sizeof line, maps) != NULL) {
        for (size_t i = 0; i < count; i++) {
            is_found |= shows_segment(line, &segments[i]);
        }
    }
    fclose(maps);
    return is_found;
}

static void add_member(pid_t pid, struct buffer *members) {
    struct member member = {.pid = pid};
    FILE *file = open_proc_file(pid, "comm");
    if (file != NULL) {
        if (fgets(member.program, sizeof member.program, file) != NULL) {
            member.program[strcspn(member.program, "\n")] = '\0';
        }
        fclose(file);
    }
    require_memory(buffer_append(members, (struct text){(const char *)&member, sizeof member}));
}

void find_attached(const struct segment *segments, size_t count, struct buffer *members) {
    DIR *proc = count > 0 ? opendir("/proc") : NULL;
    if (proc == NULL) {
        return;
    }
    for (const struct dirent *entry; (entry = readdir(proc)) != NULL;) {
        const pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (pid > 0 && has_attached(pid, segments, count)) {
            add_member(pid, members);
        }
    }
    closedir(proc);
}

void find_members(const struct service *service, struct buffer *members) {
    struct segment presences[MAX_SHARDS];
    size_t count = 0;
    for (size_t i = 0; i < service->shard_count; i++) {
        const struct shard *shard = &service->shards[i];
        if (shard->processes > 0 &&
            segment_find(service->name, shard->user, SEGMENT_PRESENCE, &presences[count])) {
            count++;
        }
    }
    find_attached(presences, count, members);
}

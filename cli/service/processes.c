#include "cli/service/processes.h"

#include "base/kernel.h"
#include "cli/report.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>

struct proc_path proc_path(pid_t pid, const char *name) {
    struct proc_path path;
    snprintf(path.text, sizeof path.text, "/proc/%d/%s", pid, name);
    return path;
}

struct proc_path proc_root_path(pid_t pid, const char *path) {
    struct proc_path under_root;
    snprintf(under_root.text, sizeof under_root.text, "/proc/%d/root%s", pid, path);
    return under_root;
}

bool proc_read(pid_t pid, const char *name, struct buffer *text) {
    const int fd = kernel_open(proc_path(pid, name).text, O_RDONLY);
    ssize_t got = 0;
    do {
        text->length += (size_t)got;
        require_memory(buffer_reserve(text, BUFSIZ + 1));
        got = fd >= 0 ? kernel_read(fd, text->bytes + text->length, BUFSIZ) : -1;
    } while (got > 0);
    text->bytes[text->length] = '\0';
    if (fd >= 0) {
        kernel_close(fd);
    }
    return got == 0;
}

bool proc_in_other_namespace(pid_t pid, const char *name) {
    char own_path[32];
    snprintf(own_path, sizeof own_path, "/proc/self/%s", name);
    struct stat own;
    struct stat other;
    return stat(own_path, &own) == 0 && stat(proc_path(pid, name).text, &other) == 0 &&
           own.st_ino != other.st_ino;
}

pid_t proc_next(DIR **folder) {
    if (*folder == NULL && (*folder = opendir("/proc")) == NULL) {
        return 0;
    }
    for (const struct dirent *entry; (entry = readdir(*folder)) != NULL;) {
        const pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (pid > 0) {
            return pid;
        }
    }
    closedir(*folder);
    return 0;
}

bool proc_next_mapping(const char **maps, struct mapping *mapping) {
    static const char DELETED[] = " (deleted)";
    const int length = (int)strcspn(*maps, "\n");
    char line[PATH_MAX];
    snprintf(line, sizeof line, "%.*s", length, *maps);
    *maps += length + ((*maps)[length] == '\n');
    char access[5];
    uint64_t inode = 0;
    *mapping->path = '\0';
    if (sscanf(line, "%" SCNxPTR "-%" SCNxPTR " %4s %*s %*s %" SCNu64 " %[^\n]", &mapping->start,
               &mapping->end, access, &inode, mapping->path) < 4) {
        return false;
    }
    char *suffix = strstr(mapping->path, DELETED);
    mapping->is_deleted = suffix != NULL && suffix[strlen(DELETED)] == '\0';
    if (mapping->is_deleted) {
        *suffix = '\0';
    }
    mapping->is_writable = access[1] == 'w';
    // A segment has its id as the inode. Linux calls it "/SYSV" and its key; gVisor omits the "/".
    const char *name = mapping->path + (*mapping->path == '/');
    mapping->segment_id = text_starts_with(text_of(name), "SYSV") ? (int)inode : -1;
    return true;
}

struct member member_of(pid_t pid) {
    struct member member = {.pid = pid};
    struct buffer name = {0};
    proc_read(pid, "comm", &name);
    snprintf(member.program, sizeof member.program, "%.*s", (int)strcspn(name.bytes, "\n"),
             name.bytes);
    buffer_free(&name);
    return member;
}

struct attachment {
    pid_t pid;
    int segment_id;
};

// Each IPC namespace numbers its segments by itself.
static void list_attachments(pid_t pid, struct buffer *attachments) {
    struct buffer maps = {0};
    if (!proc_in_other_namespace(pid, "ns/ipc") && proc_read(pid, "maps", &maps) &&
        strstr(maps.bytes, "SYSV") != NULL) {
        const char *rest = maps.bytes;
        for (struct mapping mapping; proc_next_mapping(&rest, &mapping);) {
            const struct attachment found = {pid, mapping.segment_id};
            if (found.segment_id >= 0) {
                buffer_append(attachments, (struct text){(const char *)&found, sizeof found});
            }
        }
    }
    require_memory(!attachments->failed);
    buffer_free(&maps);
}

void find_attached(int segment_id, struct buffer *members) {
    static struct buffer attachments;
    static bool is_listed;
    DIR *folder = NULL;
    for (pid_t pid; !is_listed && (pid = proc_next(&folder)) != 0;) {
        list_attachments(pid, &attachments);
    }
    is_listed = true;
    const struct attachment *all = (const struct attachment *)attachments.bytes;
    for (size_t i = 0; i < attachments.length / sizeof *all; i++) {
        if (all[i].segment_id == segment_id) {
            const struct member member = member_of(all[i].pid);
            require_memory(
                buffer_append(members, (struct text){(const char *)&member, sizeof member}));
        }
    }
}

void find_members(const struct service *service, struct buffer *members) {
    for (size_t i = 0; i < service->shard_count; i++) {
        if (shard_processes(&service->shards[i]) > 0) {
            find_attached(service->shards[i].presence.id, members);
        }
    }
}

#include "cli/service/proc.h"

#include "cli/service/strings.h"
#include "service/configs.h"

#include <inttypes.h>
#include <stdarg.h>
#include <unistd.h>

struct proc_path proc_path(pid_t pid, const char *format, ...) {
    struct proc_path path;
    const size_t length = (size_t)snprintf(path.text, sizeof path.text, "/proc/%d/", pid);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path.text + length, sizeof path.text - length, format, arguments);
    va_end(arguments);
    return path;
}

struct string_list proc_read(pid_t pid, const char *name) {
    struct string_list strings = {0};
    FILE *file = fopen(proc_path(pid, "%s", name).text, "re");
    if (file != NULL) {
        char *string = NULL;
        for (size_t size = 0; getdelim(&string, &size, '\0', file) > 0;) {
            strings_append(&strings, string);
        }
        free(string);
        fclose(file);
    }
    return strings;
}

struct proc_path proc_link(pid_t pid, const char *name) {
    struct proc_path target = {""};
    const ssize_t length = readlink(proc_path(pid, "%s", name).text, target.text, PATH_MAX);
    target.text[length > 0 ? length : 0] = '\0';
    return target;
}

const char *proc_program(pid_t pid) {
    static char name[16];
    const struct string_list file = proc_read(pid, "comm");
    const char *line = file.count > 0 ? file.items[0] : "";
    snprintf(name, sizeof name, "%.*s", (int)strcspn(line, "\n"), line);
    return name;
}

bool proc_shares_namespace(pid_t pid, const char *kind) {
    char own[32];
    snprintf(own, sizeof own, "/proc/self/ns/%s", kind);
    return file_id_equals(file_id_at(own), file_id_at(proc_path(pid, "ns/%s", kind).text));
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

bool proc_next_mapping(FILE *maps, struct mapping *mapping) {
    for (char line[PATH_MAX]; maps != NULL && fgets(line, sizeof line, maps) != NULL;) {
        uint64_t inode = 0;
        // The lines of anonymous memory have no path, and are skipped.
        if (sscanf(line, "%" SCNxPTR "-%" SCNxPTR " %4s %*s %*s %" SCNu64 " %[^\n]",
                   &mapping->start, &mapping->end, mapping->access, &inode, mapping->path) == 5) {
            // A segment's inode is its id. Linux calls it "/SYSV" and its key; gVisor omits the
            // "/".
            const char *name = mapping->path + (*mapping->path == '/');
            mapping->segment_id = text_starts_with(text_of(name), "SYSV") ? (int)inode : -1;
            return true;
        }
    }
    if (maps != NULL) {
        fclose(maps);
    }
    return false;
}

struct attachment {
    pid_t pid;
    int segment_id;
};

// Each IPC namespace numbers its segments by itself, so processes in others are left out.
static struct buffer list_attachments(void) {
    struct buffer list = {0};
    DIR *folder = NULL;
    for (pid_t pid; (pid = proc_next(&folder)) != 0;) {
        FILE *maps =
            proc_shares_namespace(pid, "ipc") ? fopen(proc_path(pid, "maps").text, "re") : NULL;
        for (struct mapping mapping; proc_next_mapping(maps, &mapping);) {
            const struct attachment found = {pid, mapping.segment_id};
            if (found.segment_id >= 0) {
                buffer_append(&list, (struct text){(const char *)&found, sizeof found});
            }
        }
    }
    require_memory(!list.failed);
    return list;
}

void process_set_add(struct process_set *set, const struct segment *segment) {
    static struct buffer attachments;
    static bool is_listed;
    if (segment->status.shm_nattch == 0) {
        return;
    }
    if (!is_listed) {
        attachments = list_attachments();
        is_listed = true;
    }
    set->count += segment->status.shm_nattch;
    const struct attachment *all = (const struct attachment *)attachments.bytes;
    for (size_t i = 0; i < attachments.length / sizeof *all; i++) {
        if (all[i].segment_id == segment->id) {
            set->pids = reallocarray(set->pids, set->visible + 1, sizeof *set->pids);
            require_memory(set->pids != NULL);
            set->pids[set->visible++] = all[i].pid;
        }
    }
}

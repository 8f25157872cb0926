// Processes, as far as /proc shows them to this user.
#pragma once

#include "engine/rules.h"
#include "service/segment.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>

struct proc_path {
    char text[PATH_MAX + 32];
};

// "/proc/PID/", and then the formatted name.
__attribute__((format(printf, 2, 3))) struct proc_path proc_path(pid_t pid, const char *format,
                                                                 ...);

// The file, split at each NUL. It has no items if it cannot be read.
struct string_list proc_read(pid_t pid, const char *name);

// Where a link in /proc/PID leads, or "".
struct proc_path proc_link(pid_t pid, const char *name);

// The name of the process's program. The result lasts until the next call.
const char *proc_program(pid_t pid);

// `kind` is a name in /proc/PID/ns, such as "ipc".
bool proc_shares_namespace(pid_t pid, const char *kind);

// Iterates over all processes, from a `*folder` of NULL. 0 at the end.
pid_t proc_next(DIR **folder);

// A line of /proc/PID/maps.
struct mapping {
    uintptr_t start;
    uintptr_t end;
    char access[5]; // such as "rw-p"
    int segment_id; // -1 unless it is System V shared memory
    char path[PATH_MAX];
};

// `maps` is the open file, or NULL. At the end, it is closed and the result is false.
bool proc_next_mapping(FILE *maps, struct mapping *mapping);

struct process_set {
    size_t count;
    size_t visible; // how many of them /proc shows
    pid_t *pids;    // of the visible ones
};

// Adds the processes that have this segment attached. /proc is read only once.
void process_set_add(struct process_set *set, const struct segment *segment);

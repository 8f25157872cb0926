// Processes, as far as /proc shows them to this user.
#pragma once

#include "cli/service/find.h"

#include <dirent.h>
#include <limits.h>

struct proc_path {
    char text[PATH_MAX + 32];
};

// "/proc/PID/NAME"
struct proc_path proc_path(pid_t pid, const char *name);
// A path to what the absolute `path` is for that process.
struct proc_path proc_root_path(pid_t pid, const char *path);

// Appends the file, and puts a NUL behind it that its length does not count. False with errno.
bool proc_read(pid_t pid, const char *name, struct buffer *text);

// Whether the process is known to be in another namespace than this one, of a kind such as
// "ns/ipc".
bool proc_in_other_namespace(pid_t pid, const char *name);

// Iterates over all processes, from a `*folder` of NULL. 0 at the end.
pid_t proc_next(DIR **folder);

// A line of /proc/PID/maps.
struct mapping {
    uintptr_t start;
    uintptr_t end;
    bool is_writable;
    bool is_deleted; // its file has been removed or replaced
    int segment_id;  // -1 unless it is System V shared memory
    char path[PATH_MAX];
};

// Moves `maps` past the line. False at the end.
bool proc_next_mapping(const char **maps, struct mapping *mapping);

struct member {
    pid_t pid;
    char program[16];
};

struct member member_of(pid_t pid);

// These append a struct member for each process. /proc is read once, at the first call.
void find_attached(int segment_id, struct buffer *members);
void find_members(const struct service *service, struct buffer *members);

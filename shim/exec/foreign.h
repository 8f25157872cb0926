// Keeps the inherited LD_PRELOAD from harming a child that cannot load this library: musl's loader
// would refuse to start it, and one for another architecture would complain on its stderr.
#pragma once

#include <spawn.h>

// A program that is about to start, as any of exec's and posix_spawn's forms gives it.
struct launch {
    int folder;       // where a relative `path` starts, or the program itself if `path` is empty
    const char *path; // a name to look up in PATH, for foreign_launch_from_path
    char *const *words;
    char *const *variables;
    int flags;
    pid_t *child;
    const posix_spawn_file_actions_t *actions;
    const posix_spawnattr_t *attributes;
};

typedef int launch_function(const struct launch *launch);

// Call `start` with variables that suit the program, and return its result. Safe after vfork.
int foreign_launch(launch_function *start, struct launch launch);
int foreign_launch_from_path(launch_function *start, struct launch launch);

// For system and popen, which take no environment.
void foreign_prepare_for_shell(void);

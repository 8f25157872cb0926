#include "cli/run/inspect.h"

#include "base/program.h"
#include "cli/report.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

// The file that runs in the end: the command itself, or the interpreter of a script.
struct runner {
    char path[PATH_MAX];
    struct program program;
    bool is_interpreter;
};

bool inspect_is_command(const char *command) {
    char path[PATH_MAX];
    return program_find(command, path);
}

// Looks through `env`, its options and variables.
static bool find_interpreter(const struct program *script, char *path) {
    if (strcmp(basename(script->interpreter), "env") != 0) {
        return snprintf(path, PATH_MAX, "%s", script->interpreter) > 0;
    }
    char *rest = NULL;
    const char *word = strtok_r(script->arguments, " \t", &rest);
    while (word != NULL && (*word == '-' || strchr(word, '=') != NULL)) {
        word = strtok_r(NULL, " \t", &rest);
    }
    return word != NULL && program_find(word, path);
}

static bool find_runner(const char *command, struct runner *runner) {
    bool found = program_find(command, runner->path);
    for (int scripts = 0; found && scripts <= PROGRAM_MAX_INTERPRETERS; scripts++) {
        program_identify(AT_FDCWD, runner->path, &runner->program);
        runner->is_interpreter = scripts > 0;
        if (runner->program.kind != PROGRAM_SCRIPT) {
            return true;
        }
        found = find_interpreter(&runner->program, runner->path);
    }
    return false;
}

static bool gains_privileges(const char *path) {
    struct stat status;
    struct statvfs mount;
    if (stat(path, &status) != 0 || (statvfs(path, &mount) == 0 && (mount.f_flag & ST_NOSUID))) {
        return false;
    }
    return ((status.st_mode & S_ISUID) != 0 && status.st_uid != getuid()) ||
           ((status.st_mode & S_ISGID) != 0 && status.st_gid != getgid()) ||
           (getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0);
}

static bool is_go(const struct runner *runner) {
    return program_has_section(runner->path, &runner->program, ".go.buildinfo") ||
           program_has_section(runner->path, &runner->program, ".note.go.buildid");
}

static const char *obstacle_in(const struct runner *runner) {
    const enum program_kind kind = runner->program.kind;
    if (gains_privileges(runner->path)) {
        return "setuid, setgid or has capabilities";
    }
    if (kind == PROGRAM_OTHER_ARCHITECTURE) {
        return "built for another architecture";
    }
    if (is_go(runner)) {
        return "a Go program";
    }
    if (kind == PROGRAM_STATIC) {
        return "statically linked";
    }
    return kind == PROGRAM_MUSL ? "linked with musl" : NULL;
}

char *inspect_obstacle(const char *command) {
    struct runner runner;
    const char *obstacle = find_runner(command, &runner) ? obstacle_in(&runner) : NULL;
    if (obstacle == NULL) {
        return NULL;
    }
    char *reason = NULL;
    const int length = runner.is_interpreter ? asprintf(&reason, "%s is run by %s, which is %s",
                                                        command, runner.path, obstacle)
                                             : asprintf(&reason, "%s is %s", command, obstacle);
    require_memory(length >= 0);
    return reason;
}

bool inspect_loads_the_shim(const char *command) {
    struct runner runner;
    return find_runner(command, &runner) && runner.program.kind == PROGRAM_GLIBC &&
           !gains_privileges(runner.path);
}

#include "cli/run/inspect.h"

#include "base/program.h"
#include "base/text.h"
#include "cli/report.h"

#include <fcntl.h>
#include <limits.h>
#include <paths.h>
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

// The command that a script's `#!/usr/bin/env` starts, behind env's options and variables.
static bool find_command_of_env(char *arguments, char *path) {
    char *rest = NULL;
    const char *word = strtok_r(arguments, " \t", &rest);
    while (word != NULL && (*word == '-' || strchr(word, '=') != NULL)) {
        word = strtok_r(NULL, " \t", &rest);
    }
    return word != NULL && program_find(word, path);
}

// An `env` that cannot load the library is itself the obstacle, whatever it starts.
static void find_interpreter(const struct program *script, char *path) {
    struct program interpreter;
    program_identify(AT_FDCWD, script->interpreter, &interpreter);
    if (strcmp(basename(script->interpreter), "env") != 0 || interpreter.kind == PROGRAM_MUSL ||
        !find_command_of_env(script->arguments, path)) {
        snprintf(path, PATH_MAX, "%s", script->interpreter);
    }
}

static bool find_runner(const char *command, struct runner *runner) {
    if (!program_find(command, runner->path)) {
        return false;
    }
    for (int scripts = 0; scripts <= PROGRAM_MAX_INTERPRETERS; scripts++) {
        program_identify(AT_FDCWD, runner->path, &runner->program);
        runner->is_interpreter = scripts > 0;
        const struct text head = text_of(runner->program.head);
        if (runner->program.kind == PROGRAM_SCRIPT) {
            find_interpreter(&runner->program, runner->path);
        } else if (head.length > 0 && !text_starts_with(head, ELFMAG)) {
            // execvp gives a script without "#!" to the shell.
            snprintf(runner->path, PATH_MAX, "%s", _PATH_BSHELL);
        } else {
            return true;
        }
    }
    return false;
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

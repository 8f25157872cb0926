// Which file a command runs, and what would load it. It neither allocates nor locks, so it serves
// between vfork and exec.
#pragma once

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>

// The kernel's limits.
enum {
    PROGRAM_MAX_INTERPRETERS = 5,
    PROGRAM_HEAD_BYTES = 256
};

enum program_kind {
    PROGRAM_UNKNOWN, // missing, unreadable, or of another format or loader
    PROGRAM_SCRIPT,
    PROGRAM_GLIBC,
    PROGRAM_MUSL,
    PROGRAM_STATIC,
    PROGRAM_OTHER_ARCHITECTURE, // 32-bit, too
};

struct program {
    enum program_kind kind;
    bool sets_id; // it is setuid or setgid
    union {
        Elf64_Ehdr header;
        char head[PROGRAM_HEAD_BYTES];
    };
    // Of a script. Both point into `head`.
    char *interpreter;
    char *arguments;
};

// Searches PATH as execvp does. `path` has room for PATH_MAX bytes.
bool program_find(const char *command, char *path);

// A relative `path` starts at the descriptor `folder`, which may be AT_FDCWD.
void program_identify(int folder, const char *path, struct program *program);

// Whether the identified file at `path` has an ELF section of this name.
bool program_has_section(const char *path, const struct program *program, const char *name);

#include "exec/foreign.h"

#include "base/decimal.h"
#include "base/memory.h"
#include "base/program.h"
#include "base/text.h"
#include "exec/inherit.h"
#include "exec/preload_entry.h"
#include "loader/relayed.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <paths.h>
#include <unistd.h>

enum {
    MAX_STACK_BYTES = 2048
};

// A child of vfork shares this with the thread that waits for it. If its exec succeeds, nobody is
// left to free the block but that thread's next launch.
static _Thread_local void *large_copy;

static enum spelling spelling_for(int folder, const char *path) {
    struct program program;
    program_identify(folder, path, &program);
    for (int i = 0; i < PROGRAM_MAX_INTERPRETERS && program.kind == PROGRAM_SCRIPT; i++) {
        program_identify(AT_FDCWD, program.interpreter, &program);
    }
    switch (program.kind) {
    case PROGRAM_GLIBC:
        // The loader of a setuid program skips a path in silence, but complains of a bare name.
        return program.sets_id ? SPELLING_FOR_GLIBC_ONLY : SPELLING_UNCHANGED;
    case PROGRAM_MUSL:
        return preload_entry_can_hide() ? SPELLING_FOR_GLIBC_ONLY : SPELLING_REMOVED;
    case PROGRAM_OTHER_ARCHITECTURE:
        return SPELLING_REMOVED;
    default:
        // Nothing will look after this program's own children, which may be of either kind.
        return SPELLING_FOR_GLIBC_ONLY;
    }
}

// The descriptor itself may not be open for reading.
static enum spelling spelling_for_descriptor(int fd) {
    char path[32] = "/proc/self/fd/";
    decimal_put_before(path + strlen(path) + decimal_length((unsigned)fd), (unsigned)fd);
    return spelling_for(AT_FDCWD, path);
}

// Not inlined, so that the path has left the stack before the program starts.
__attribute__((noinline)) static enum spelling spelling_for_command(const char *command) {
    char path[PATH_MAX];
    return spelling_for(AT_FDCWD, program_find(command, path) ? path : command);
}

static bool names_the_library(char *const *variables) {
    for (; variables != NULL && *variables != NULL; variables++) {
        if (preload_entry_is_in(*variables)) {
            return true;
        }
    }
    return false;
}

// `copy` has room for `count` variables and a NULL, and behind those for the changed ones' text.
static void copy_variables(char *const *variables, size_t count, enum spelling spelling,
                           char **copy) {
    char *text = (char *)(copy + count + 1);
    for (size_t i = 0; i < count; i++) {
        if (!preload_entry_is_in(variables[i])) {
            *copy++ = variables[i];
        } else if (preload_entry_respell(variables[i], spelling, text)) {
            *copy++ = text;
            text += strlen(text) + 1;
        }
    }
    *copy = NULL;
}

static int launch_with(launch_function *start, struct launch *launch, enum spelling spelling) {
    if (spelling == SPELLING_UNCHANGED) {
        return start(launch);
    }
    size_t count = 0;
    size_t size = sizeof(char *);
    for (; launch->variables[count] != NULL; count++) {
        const char *variable = launch->variables[count];
        size += sizeof(char *) + (preload_entry_is_in(variable) ? preload_entry_room(variable) : 0);
    }
    char *small_copy[MAX_STACK_BYTES / sizeof(char *)];
    char **copy = small_copy;
    if (size > sizeof small_copy) {
        memory_free(large_copy);
        copy = large_copy = memory_allocate(size);
    }
    struct launch changed = *launch;
    if (copy != NULL) {
        copy_variables(launch->variables, count, spelling, copy);
        changed.variables = copy;
    }
    const int result = start(&changed);
    const int error = errno;
    memory_free(large_copy);
    large_copy = NULL;
    errno = error;
    return result;
}

int foreign_launch(launch_function *start, struct launch launch) {
    if (!names_the_library(launch.variables)) {
        return start(&launch);
    }
    const int saved_errno = errno;
    const bool is_descriptor =
        (launch.flags & AT_EMPTY_PATH) != 0 && launch.path != NULL && *launch.path == '\0';
    const enum spelling spelling = is_descriptor ? spelling_for_descriptor(launch.folder)
                                                 : spelling_for(launch.folder, launch.path);
    errno = saved_errno;
    return launch_with(start, &launch, spelling);
}

int foreign_launch_from_path(launch_function *start, struct launch launch) {
    if (!names_the_library(launch.variables)) {
        return start(&launch);
    }
    const int saved_errno = errno;
    const enum spelling spelling = spelling_for_command(launch.path);
    errno = saved_errno;
    return launch_with(start, &launch, spelling);
}

// The change lasts, as other threads may be starting programs too. It suits those as well.
void foreign_prepare_for_shell(void) {
    const int saved_errno = errno;
    if (names_the_library(environ) &&
        spelling_for(AT_FDCWD, _PATH_BSHELL) == SPELLING_FOR_GLIBC_ONLY) {
        preload_entry_respell_in(inherit_preload_slot(), SPELLING_FOR_GLIBC_ONLY);
    }
    errno = saved_errno;
}

// Go starts its children by system calls of its own, so they are provided for in advance.
__attribute__((constructor)) static void provide_for_unseen_children(void) {
    const int saved_errno = errno;
    preload_entry_learn();
    char **slot = inherit_preload_slot();
    if (slot != NULL && preload_entry_is_in(*slot) && is_beside_relay()) {
        // The relay serves them, and no spelling is silent in a 32-bit child.
        preload_entry_respell_in(inherit_preload_slot_for_go(), SPELLING_REMOVED);
        preload_entry_respell_in(slot, SPELLING_REMOVED);
    } else if (slot != NULL && preload_entry_is_in(*slot)) {
        preload_entry_respell_in(inherit_preload_slot_for_go(), SPELLING_FOR_GLIBC_ONLY);
        preload_entry_respell_in(inherit_preload_slot(), SPELLING_PLAIN);
    }
    errno = saved_errno;
}

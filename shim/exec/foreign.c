#include "exec/foreign.h"

#include "base/decimal.h"
#include "base/environment.h"
#include "base/memory.h"
#include "base/program.h"
#include "base/text.h"
#include "exec/inherit.h"
#include "loader/relayed.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <paths.h>
#include <stdlib.h>
#include <unistd.h>

static const char ASSIGNMENT[] = "LD_PRELOAD=";
static const char SEPARATORS[] = " :";
static const char USUAL_NAME[] = "libquiet.so";

// glibc's loader expands $LIB to the system's folder of libraries, from where this leads back to
// the root. musl's takes it literally.
static const char GLIBC_ONLY_PREFIX[] = "/$LIB/../../..";

// The ways to write this library's entry in LD_PRELOAD. Other entries are left as they are.
enum spelling {
    SPELLING_UNCHANGED,
    // A path at which only glibc's loader finds the library. musl's skips what it cannot find.
    SPELLING_FOR_GLIBC_ONLY,
    SPELLING_PLAIN, // undoes that
    SPELLING_REMOVED,
};

enum {
    MAX_STACK_BYTES = 2048
};

// A child of vfork shares this with the thread that waits for it. If its exec succeeds, nobody is
// left to free the block but that thread's next launch.
static _Thread_local void *large_copy;

static const char *own_name = USUAL_NAME;
static const char *own_path = ""; // absolute, or empty

// dladdr takes the loader's lock, so this cannot wait until a child is started.
static void learn_own_path(void) {
    static char resolved[PATH_MAX];
    Dl_info self;
    if (dladdr(&own_name, &self) != 0) {
        const char *path =
            *self.dli_fname == '/' ? self.dli_fname : realpath(self.dli_fname, resolved);
        own_name = basename(self.dli_fname);
        own_path = path != NULL && strpbrk(path, SEPARATORS) == NULL ? path : "";
    }
}

static bool is_ours(struct text entry) {
    const char *slash = memrchr(entry.bytes, '/', entry.length);
    const struct text name =
        slash != NULL ? text_from(entry, (size_t)(slash + 1 - entry.bytes)) : entry;
    // Whoever writes $LIB or $PLATFORM has a library for each kind of child.
    const bool is_chosen_by_loader = memchr(entry.bytes, '$', entry.length) != NULL &&
                                     !text_starts_with(entry, GLIBC_ONLY_PREFIX);
    return !is_chosen_by_loader && (text_equals(name, own_name) || text_equals(name, USUAL_NAME));
}

static struct text take_entry(const char **rest) {
    const struct text entry = {*rest, strcspn(*rest, SEPARATORS)};
    *rest += entry.length;
    return entry;
}

static struct text take_separators(const char **rest) {
    const struct text separators = {*rest, strspn(*rest, SEPARATORS)};
    *rest += separators.length;
    return separators;
}

static size_t count_ours(const char *variable) {
    size_t count = 0;
    for (const char *rest = variable + strlen(ASSIGNMENT); *rest != '\0'; take_separators(&rest)) {
        count += is_ours(take_entry(&rest));
    }
    return count;
}

// Whether this "NAME=value" is LD_PRELOAD, and names the library.
static bool preloads_us(const char *variable) {
    return *variable == *ASSIGNMENT && strncmp(variable, ASSIGNMENT, strlen(ASSIGNMENT)) == 0 &&
           count_ours(variable) > 0;
}

static size_t room_to_respell(const char *variable) {
    return strlen(variable) + 1 +
           count_ours(variable) * (strlen(GLIBC_ONLY_PREFIX) + strlen(own_path));
}

static char *put(char *out, struct text text) {
    return mempcpy(out, text.bytes, text.length);
}

static char *put_entry(char *out, struct text entry, enum spelling spelling) {
    const bool has_prefix = text_starts_with(entry, GLIBC_ONLY_PREFIX);
    if (spelling == SPELLING_PLAIN && has_prefix) {
        return put(out, text_from(entry, strlen(GLIBC_ONLY_PREFIX)));
    }
    const struct text path = *entry.bytes == '/' ? entry : text_of(own_path);
    if (spelling == SPELLING_FOR_GLIBC_ONLY && !has_prefix && path.length > 0) {
        return put(put(out, text_of(GLIBC_ONLY_PREFIX)), path);
    }
    return put(out, entry);
}

// `out` has the room that room_to_respell gives. False if the variable is left with no entry.
static bool respell(const char *variable, enum spelling spelling, char *out) {
    char *const list = put(out, text_of(ASSIGNMENT));
    char *end = list;
    for (const char *rest = variable + strlen(ASSIGNMENT); *rest != '\0';) {
        const struct text separators = take_separators(&rest);
        const struct text entry = take_entry(&rest);
        if (!is_ours(entry)) {
            const bool is_now_first = spelling == SPELLING_REMOVED && end == list;
            end = put(is_now_first ? end : put(end, separators), entry);
        } else if (spelling != SPELLING_REMOVED) {
            end = put_entry(put(end, separators), entry, spelling);
        }
    }
    *end = '\0';
    return end != list;
}

// Replaces the variable in an environment, for good. `slot` may be NULL.
static void respell_in_place(char **slot, enum spelling spelling) {
    char *changed = slot != NULL ? memory_allocate(room_to_respell(*slot)) : NULL;
    if (changed == NULL) {
        return;
    }
    respell(*slot, spelling, changed);
    if (strcmp(changed, *slot) != 0) {
        *slot = changed;
    } else {
        memory_free(changed);
    }
}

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
        return *own_path != '\0' ? SPELLING_FOR_GLIBC_ONLY : SPELLING_REMOVED;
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
        if (preloads_us(*variables)) {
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
        if (!preloads_us(variables[i])) {
            *copy++ = variables[i];
        } else if (respell(variables[i], spelling, text)) {
            *copy++ = text;
            text += strlen(text) + 1;
        }
    }
    *copy = NULL;
}

static enum spelling spelling_for_launch(const struct launch *launch, bool searches_path) {
    if (!names_the_library(launch->variables)) {
        return SPELLING_UNCHANGED;
    }
    const int saved_errno = errno;
    const bool is_descriptor =
        (launch->flags & AT_EMPTY_PATH) != 0 && launch->path != NULL && *launch->path == '\0';
    const enum spelling spelling = searches_path   ? spelling_for_command(launch->path)
                                   : is_descriptor ? spelling_for_descriptor(launch->folder)
                                                   : spelling_for(launch->folder, launch->path);
    errno = saved_errno;
    return spelling;
}

static int launch_with(launch_function *start, const struct launch *launch,
                       enum spelling spelling) {
    if (spelling == SPELLING_UNCHANGED) {
        return start(launch);
    }
    size_t count = 0;
    size_t size = sizeof(char *);
    for (; launch->variables[count] != NULL; count++) {
        const char *variable = launch->variables[count];
        size += sizeof(char *) + (preloads_us(variable) ? room_to_respell(variable) : 0);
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
    return launch_with(start, &launch, spelling_for_launch(&launch, false));
}

int foreign_launch_from_path(launch_function *start, struct launch launch) {
    return launch_with(start, &launch, spelling_for_launch(&launch, true));
}

// The change lasts, as other threads may be starting programs too. It suits those as well.
void foreign_prepare_for_shell(void) {
    const int saved_errno = errno;
    if (names_the_library(environ) &&
        spelling_for(AT_FDCWD, _PATH_BSHELL) == SPELLING_FOR_GLIBC_ONLY) {
        respell_in_place(environment_slot("LD_PRELOAD"), SPELLING_FOR_GLIBC_ONLY);
    }
    errno = saved_errno;
}

// Go starts its children by system calls of its own, so they are provided for in advance.
__attribute__((constructor)) static void provide_for_unseen_children(void) {
    const int saved_errno = errno;
    learn_own_path();
    if (names_the_library(environ)) {
        // The relay serves the children of its program, and no spelling is silent in a 32-bit one.
        const bool is_relayed = is_beside_relay();
        respell_in_place(inherit_preload_slot_for_go(),
                         is_relayed ? SPELLING_REMOVED : SPELLING_FOR_GLIBC_ONLY);
        respell_in_place(environment_slot("LD_PRELOAD"),
                         is_relayed ? SPELLING_REMOVED : SPELLING_PLAIN);
    }
    errno = saved_errno;
}

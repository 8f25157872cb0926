// This library's entry in LD_PRELOAD, and the ways to write it. Other entries are left as they are.
// A `variable` is a whole "NAME=value".
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum spelling {
    SPELLING_UNCHANGED,
    // A path at which only glibc's loader finds the library. musl's skips what it cannot find.
    SPELLING_FOR_GLIBC_ONLY,
    SPELLING_PLAIN, // undoes that
    SPELLING_REMOVED,
};

// Finds out the library's own name and place. It takes the loader's lock.
void preload_entry_learn(void);

// False if SPELLING_FOR_GLIBC_ONLY may leave the entry as it is, for want of a path to write.
bool preload_entry_can_hide(void);

// Whether this is LD_PRELOAD, and names the library.
bool preload_entry_is_in(const char *variable);

// Writes the changed variable to `out`, which has the room that preload_entry_room gives.
// False if it is left with no entry.
bool preload_entry_respell(const char *variable, enum spelling spelling, char *out);
size_t preload_entry_room(const char *variable);

// Replaces the variable in an environment, for good. `slot` may be NULL.
void preload_entry_respell_in(char **slot, enum spelling spelling);

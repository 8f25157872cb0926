// Knows the libraries and programs that print on the application's behalf.
#pragma once

#include <stdbool.h>

enum object_kind {
    OBJECT_LIBRARY,
    OBJECT_PROGRAM,
    OBJECT_RUNTIME,  // such as libc, which prints for any caller and so is never the printer
    OBJECT_LANGUAGE, // such as libpython, whose output is the application's own
};

// `path` is "" for the program. Without its folders, a runtime's own module may not be known.
enum object_kind object_kind_of(const char *path);

// Whether a program of this base name is an interpreter or a virtual machine.
bool program_is_language(const char *name);
// Whether its libraries forward the output of the processes that it starts, as mpirun's do.
bool program_is_launcher(const char *name);

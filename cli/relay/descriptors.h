// The descriptors that `quiet` opens for itself, and those that it inherited for its child.
#pragma once

#include <stdbool.h>

struct pipe_ends {
    int reader;
    int writer;
};

// Both ends are closed by exec, and have numbers above 2 even if a standard descriptor is closed.
bool descriptors_open_pipe(struct pipe_ends *ends);

bool descriptors_is_inherited(int fd);

// Closes a descriptor. No new file will take the number of a standard one.
void descriptors_release(int fd);

// Releases each inherited descriptor, except those for which `is_needed` is true. It may be NULL.
void descriptors_release_inherited(bool (*is_needed)(int fd));

// The descriptors that `quiet` opens for itself, and those that it inherited for its child.
#pragma once

#include <stdbool.h>

// Both ends are closed by exec, and have numbers above 2 even if a standard descriptor is closed.
bool descriptors_open_pipe(int *reader, int *writer);

// Closes a descriptor. A standard one gets /dev/null instead, so that no new file takes its number.
void descriptors_release(int fd);

// Releases each descriptor that came through exec, except those for which `is_needed` is true.
// `is_needed` may be NULL.
void descriptors_release_inherited(bool (*is_needed)(int fd));

// The layout of a service's memory, for tests that damage it. The product's headers cannot stand
// beside the harness's, as both have a TO_FILE.
#pragma once

#include <stddef.h>

extern const size_t CONTROL_BYTES;
extern const size_t COUNTS_BYTES;

void pose_as_other_version(void *control);
void leave_locked(void *control);

// Makes damaged counts pass for sound, and spreads their bytes to what the control does not check.
void hide_damage(void *control, void *counts);

// Whether a preload would see a program's output.
#pragma once

#include <stdbool.h>

bool inspect_is_command(const char *command);

// If it would not, the reason, such as "app is statically linked", which the caller frees. Else
// NULL, also for a command that cannot be found.
char *inspect_obstacle(const char *command);

// Whether it loads the shim, which then sees at least what its C libraries print.
bool inspect_loads_the_shim(const char *command);

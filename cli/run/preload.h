// Sets up the environment in which a command runs under the shim.
#pragma once

#include <stdbool.h>

// Each argument replaces its variable, unless it is NULL. False after reporting an error.
bool preload_prepare(const char *config, const char *drop);

// Takes an inherited shim out of LD_PRELOAD, and leaves the other libraries there.
void preload_remove(void);

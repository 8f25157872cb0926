// The environment, read and changed directly: bash replaces getenv and setenv with its own.
#pragma once

#include <stdbool.h>

// NULL when the variable is unset or empty, and always in setuid and setgid processes.
const char *environment_get(const char *name);

// QUIET_OFF is 1, true, yes or on.
bool environment_switches_off(void);
// Whether a switch is set to 1, true, yes or on.
bool environment_is_on(const char *name);

// The place in `environ` of the entry "name=value", or NULL.
char **environment_slot(const char *name);

bool environment_set(const char *name, const char *value);

// "name=value" in memory that is never freed, or NULL.
char *environment_make_entry(const char *name, const char *value);

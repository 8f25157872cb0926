// Finds and reads rule files. Internal to the loader.
#pragma once

#include "loader/loading.h"

// Absolute and ending in '/', as the application may change directory before the first message is
// routed.
const char *folder_of(struct loading *loading, const char *path);

// `path` must live as long as the ruleset. False after an error.
bool read_rule_file(struct loading *loading, const char *path, struct source_file *source);

// The user's own rule file if there is one, or else the system's, or else NULL.
const char *find_default_file(struct loading *loading);

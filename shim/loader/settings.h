// The top-level keys of a rule file that are neither rules nor presets. Internal to the loader.
#pragma once

#include "loader/values.h"

// What is left of a file when its settings are read. Each is NULL if it is absent.
struct lists {
    const config_setting_t *rules;
    const config_setting_t *presets;
};

struct lists read_settings(struct loading *loading, const config_setting_t *root);

// For what only shows when all files are read.
void check_settings(struct loading *loading);

void check_service_name(struct loading *loading, unsigned line, const char *name);

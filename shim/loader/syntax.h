// Parses the text of a rule file. Internal to the loader.
#pragma once

#include "loader/libconfig_support.h"
#include "loader/loading.h"

// Parses the current source. False after an error. Either way, call libconfig_finish afterwards.
bool parse_source(struct loading *loading, config_t *config);

// One rule file's text to settings and rules. Internal to the loader.
#pragma once

#include "loader/loading.h"

void read_document(struct loading *loading, struct source source);

// Notes a preset, to be read after all files.
void request_preset(struct loading *loading, unsigned line, const char *name);

void check_service_name(struct loading *loading, unsigned line, const char *name);

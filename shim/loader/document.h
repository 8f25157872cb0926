// Rule files and presets to settings and rules. Internal to the loader.
#pragma once

#include "loader/builtin.h"
#include "loader/loading.h"

void read_document(struct loading *loading, struct source_file source);
// `path` must live as long as the ruleset.
void load_file(struct loading *loading, const char *path);
void load_builtin(struct loading *loading, const struct builtin_file *file);

// Notes a preset, for the next load_requested_presets.
void request_preset(struct loading *loading, unsigned line, const char *name);
// Loads them in the order of mention, but for the two below.
void load_requested_presets(struct loading *loading);
// Loads `floods` and `json-wrap` if they were requested. They take any line, and so come last.
void load_fallback_presets(struct loading *loading);

// Call once all files are read, as any of them may give the `dropped` that the setting needs.
void check_dropped_format(struct loading *loading);

void check_service_name(struct loading *loading, unsigned line, const char *name);

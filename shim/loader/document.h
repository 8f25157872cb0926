// Rule files and presets to settings and rules. Internal to the loader.
#pragma once

#include "loader/builtin.h"
#include "loader/loading.h"

void read_document(struct loading *loading, struct source source);
// `path` must live as long as the ruleset.
void load_file(struct loading *loading, const char *path);
void load_builtin(struct loading *loading, const struct builtin_file *file);

// Notes a preset, for the next load_requested_presets.
void request_preset(struct loading *loading, unsigned line, const char *name);
// In the order of mention, but `floods` last: it takes every line that reaches it.
void load_requested_presets(struct loading *loading);

// Loads those of the requested presets that take any line, and so come after all other rules.
void load_fallback_presets(struct loading *loading);

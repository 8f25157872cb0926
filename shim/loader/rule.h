// Adds rules to the set that is being loaded. Internal to the loader.
#pragma once

#include "loader/values.h"

// Makes room for more rules in one step. False if memory ran out.
bool reserve_rules(struct loading *loading, size_t extra);

void read_rule(struct loading *loading, const config_setting_t *group);
// The result is no rule of the set. Its keys are for the included rules that lack them.
struct rule read_keys_beside_include(struct loading *loading, const config_setting_t *group);

// Fills in what depends on the settings, once all files are read.
void complete_rule(struct rule *rule);

// For one regex of QUIET_DROP, and for the list in QUIET_DROP_LIBRARY.
void add_drop_rule(struct loading *loading, struct text regex);
void add_library_drop_rules(struct loading *loading, const char *globs);

// Commas separate the values. Their rules come after the presets, when add_mute_rules is called.
void request_mutes(struct loading *loading, unsigned line, const char *values);
void add_mute_rules(struct loading *loading);

// For QUIET_RECORD: a rule that takes every line, and leaves it as it is.
void add_recording_rule(struct loading *loading, const char *path);

// A tally that counts nothing and is in no summary. NULL if memory ran out.
struct tally *unlisted_tally(struct loading *loading, const char *name);

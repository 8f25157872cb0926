// The commands. Each returns its exit status.
#pragma once

#include "cli/options.h"
#include "cli/report.h"

int command_run(const struct options *options);
int command_check(const struct options *options);
int command_filter(const struct options *options);
int command_suggest(const struct options *options);
int command_audit(const struct options *options);
int command_presets(const struct options *options);

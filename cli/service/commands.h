// The commands that see and control services. Each returns its exit status.
#pragma once

#include "cli/options.h"

int command_status(const struct options *options);
int command_status_of_process(const struct options *options);
int command_tail(const struct options *options);
int command_reload(const struct options *options);
int command_pause(const struct options *options);
int command_resume(const struct options *options);
int command_forget(const struct options *options);

// What the service commands have in common.
#pragma once

#include "cli/options.h"
#include "cli/service/find.h"

// Replaces stdout with one that a preloaded shim does not see, and says whether it wants colour.
// Under the service's own environment, its rules would otherwise drop what `quiet tail` shows.
bool use_unfiltered_stdout(void);

// The one operand, or NULL after reporting wrong usage.
const char *sole_service(const char *command, const struct options *options);

// The whole of a command that changes one service. `change` reports its own failure.
int control_service(const char *command, const struct options *options,
                    bool (*change)(const struct service *service));

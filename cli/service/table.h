// `quiet status` for people to read, on stdout.
#pragma once

#include "cli/service/stats.h"

void print_table(const struct service_stats *stats, bool colours);

// The lines of the table that name processes in which the rules do not apply.
void print_exceptions(const struct service_stats *stats);

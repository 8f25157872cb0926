// The forms of `quiet status`, on stdout.
#pragma once

#include "cli/service/stats.h"

void print_table(const struct service_stats *stats, bool colours);
void print_json(const struct service_stats *stats);
void print_prometheus(const struct service_stats *all_stats, size_t count);

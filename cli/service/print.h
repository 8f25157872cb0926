// The forms of `quiet status`, on stdout.
#pragma once

#include "cli/service/stats.h"

void print_table(const struct service_stats *stats, bool colours);
void print_json(const struct service_stats *stats);
void print_prometheus(const struct service_stats *all_stats, size_t count);

// The lines of the table that name processes in which the rules do not apply.
void print_exceptions(const struct service_stats *stats);

// RFC 3339 in UTC with milliseconds, as in {time}.
void print_time(int64_t wall_ms);

// NULL is printed as null.
void print_json_string(const char *string);
void print_json_strings(const struct buffer *strings);

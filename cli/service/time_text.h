#pragma once

#include <stdint.h>

// RFC 3339 in UTC with milliseconds, as in {time}, on stdout.
void print_time(int64_t wall_ms);

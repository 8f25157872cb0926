// Printing on stdout, for all the service commands.
#pragma once

#include "engine/rules.h"

// Replaces stdout with one that a preloaded shim does not see, and says whether it wants colour.
// Under the service's own environment, its rules would otherwise drop what `quiet tail` shows.
bool use_unfiltered_stdout(void);

// RFC 3339 in UTC with milliseconds, as in {time}. The result lasts until the next call.
const char *format_time(int64_t wall_ms);

// A JSON object is json_begin, a call for each member, and json_end. After json_key, the caller
// prints the value.
void json_begin(void);
void json_key(const char *key);
void json_number(const char *key, uint64_t value);
void json_bool(const char *key, bool value);
void json_string(const char *key, const char *value); // NULL and "" are printed as null
void json_strings(const char *key, struct string_list values);
void json_end(void);

// The three ways to apply rules, which must agree: the shim, the relay and `quiet filter`.
#pragma once

#include "tests/support/process.h"

typedef enum {
    BY_SHIM,
    BY_RELAY,
    BY_FILTER,
    WAY_COUNT
} Way;

// Filters the command's `input` as printed on stdout, with these options of `quiet`, or NULL.
Result filter_by(Way way, const char *const *options, Command command);

#define assert_every_way(rules, input, out, err)                                                   \
    check_every_way(rules, input, out, err, __FILE__, __LINE__)

void check_every_way(const char *rules, const char *input, const char *out, const char *err,
                     const char *file, int line);

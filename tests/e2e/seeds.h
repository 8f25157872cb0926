// The seeds that a random test tries. For a longer search set SEEDS=COUNT or SEEDS=FIRST-LAST.
#pragma once

#include <stdlib.h>

#include "tests/support/fixture.h"

typedef struct {
    size_t first;
    size_t end; // One past the last.
} Seeds;

static inline Seeds wanted_seeds(size_t default_count) {
    const char *wanted = getenv("SEEDS");
    if (wanted == NULL) {
        return (Seeds){0, default_count};
    }
    char *rest = NULL;
    size_t number = strtoul(wanted, &rest, 10);
    return *rest == '-' ? (Seeds){number, strtoul(rest + 1, NULL, 10) + 1} : (Seeds){0, number};
}

// The harness keeps its memory and files until a test ends, which a long search cannot afford.
static inline void free_harness_resources(void) {
    assert_int_equal(end_test(NULL), 0);
    assert_int_equal(begin_test(NULL), 0);
}

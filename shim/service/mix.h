// Hashing numbers, for keys and for checks against stray bytes. It keeps no secret.
#pragma once

#include <stdint.h>

// Every bit of the result depends on every bit of both.
static inline uint64_t mix(uint64_t hash, uint64_t word) {
    static const uint64_t GOLDEN_RATIO = 0x9E3779B97F4A7C15;
    hash = (hash + 1) * GOLDEN_RATIO ^ word;
    for (int round = 0; round < 2; round++) {
        hash = (hash ^ hash >> 32) * GOLDEN_RATIO;
    }
    return hash ^ hash >> 32;
}

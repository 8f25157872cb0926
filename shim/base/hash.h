// Hashes. Their values must not change: the keys of a service's shared memory come from them.
#pragma once

#include "base/text.h"

#include <stdint.h>

// FNV-1a: the hash of the earlier bytes and these, one after the other.
static inline uint64_t hash_more(uint64_t hash, struct text text) {
    for (size_t i = 0; i < text.length; i++) {
        hash = (hash ^ (unsigned char)text.bytes[i]) * 0x100000001B3;
    }
    return hash;
}

static inline uint64_t hash_text(struct text text) {
    return hash_more(0xCBF29CE484222325, text);
}

// Adds a word to a hash, so that each bit of either changes many of the result.
static inline uint64_t hash_combine(uint64_t hash, uint64_t word) {
    static const uint64_t GOLDEN_RATIO = 0x9E3779B97F4A7C15;
    hash = (hash + 1) * GOLDEN_RATIO ^ word;
    for (int round = 0; round < 2; round++) {
        hash = (hash ^ hash >> 32) * GOLDEN_RATIO;
    }
    return hash ^ hash >> 32;
}

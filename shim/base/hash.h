// FNV-1a.
#pragma once

#include "base/text.h"

#include <stdint.h>

// The hash of the earlier bytes and these, one after the other.
static inline uint64_t hash_more(uint64_t hash, struct text text) {
    for (size_t i = 0; i < text.length; i++) {
        hash = (hash ^ (unsigned char)text.bytes[i]) * 0x100000001B3;
    }
    return hash;
}

static inline uint64_t hash_text(struct text text) {
    return hash_more(0xCBF29CE484222325, text);
}

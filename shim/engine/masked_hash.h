// The key of `by = "shape"`: texts that differ only in numbers, hex strings and addresses hash
// alike.
#pragma once

#include "base/hash.h"

// Continues `hash` over one line's text.
uint64_t masked_hash(uint64_t hash, struct text text);

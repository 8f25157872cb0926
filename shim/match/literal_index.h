// Each rule's most telling literals, in hash tables. Internal to the prefilter.
//
// A line is sampled, not scanned: a gram of a few bytes is hashed at every `stride`th position.
// Each literal enters `stride` neighbouring grams, so one of them is sampled wherever it stands.
// Longer literals allow longer grams, which fewer lines share, and a longer stride.
#pragma once

#include "base/buffer.h"
#include "match/literals.h"
#include "match/regex.h"

struct sampling {
    size_t gram;
    size_t stride;
};

enum {
    TIERS = 3
};
static const struct sampling SAMPLINGS[TIERS] = {{8, 4}, {4, 4}, {3, 2}};

struct gram_entry {
    uint32_t next; // in the same bucket, counted from 1
    uint32_t literal;
    uint16_t rule;
    uint8_t offset; // of the gram in the literal
};

struct tier {
    struct buffer entries;
    uint8_t *seen; // by hash, and mostly 0; a bit for each would take twice as long to test
    uint32_t *buckets;
    unsigned seen_shift;
    unsigned bucket_shift;
};

struct literal_index {
    struct tier tiers[TIERS]; // `seen` is NULL in one that is not in use
    struct buffer literals;
    struct literal *prefixes; // one for each rule
    size_t unindexed_count;
    uint16_t *unindexed; // rules that have no literal long enough to sample
};

// NULL if memory ran out. Call it on a large stack.
struct literal_index *literal_index_create(struct regex *const *regexes, size_t count);
void literal_index_free(struct literal_index *index);

// Three bytes are read as two and one. Copied as three, they would pass through memory and stall.
static inline uint64_t hash_gram(const char *bytes, size_t gram) {
    uint64_t value = 0;
    if (gram == 3) {
        uint16_t first_two = 0;
        memcpy(&first_two, bytes, sizeof first_two);
        value = first_two | (uint64_t)(unsigned char)bytes[2] << 16;
    } else {
        memcpy(&value, bytes, gram);
    }
    return (value | 0x0101010101010101 * LITERAL_FOLD) * 0x9E3779B97F4A7C15;
}

static inline const struct literal *literal_at(const struct literal_index *index, size_t position) {
    return (const struct literal *)index->literals.bytes + position;
}

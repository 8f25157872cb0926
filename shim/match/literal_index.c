#include "match/literal_index.h"

#include "base/memory.h"

enum {
    SEEN_SLOTS_PER_GRAM = 64,
    POPULARITY_SLOTS_PER_RULE = 64,
    EXTRA_SLOTS = 1024, // which spare a few rules most collisions, at little cost
};

// A need whose choices are all long enough to sample. They are among the index's literals.
struct usable_need {
    uint32_t first;
    uint16_t count;
    uint16_t rule;
};

struct builder {
    struct literal_index *index;
    struct buffer needs; // in rule order
    // How many rules share each gram. What is common among the rules is likely common in the log.
    uint8_t *popularity;
    unsigned popularity_shift;
};

// Where a need's literals would be entered, and how many false alarms that is expected to cause.
struct plan {
    struct usable_need need;
    uint8_t offsets[NEED_MAX_CHOICES];
    size_t cost;
};

// The shift that turns a hash into an index of a table with at least this many slots.
static unsigned shift_for(size_t slots) {
    unsigned shift = 64 - 6;
    while (((size_t)1 << (64 - shift)) < slots) {
        shift--;
    }
    return shift;
}

static size_t slots_for(unsigned shift) {
    return (size_t)1 << (64 - shift);
}

static size_t tier_for(const struct literal *literal) {
    size_t tier = 0;
    while (tier < TIERS && literal->length < SAMPLINGS[tier].gram + SAMPLINGS[tier].stride - 1) {
        tier++;
    }
    return tier;
}

// Spelled out, so that each is one load of a known size.
static inline uint64_t hash_in_tier(const char *bytes, size_t tier) {
    if (tier == 0) {
        return hash_gram(bytes, SAMPLINGS[0].gram);
    }
    return tier == 1 ? hash_gram(bytes, SAMPLINGS[1].gram) : hash_gram(bytes, SAMPLINGS[2].gram);
}

static void count_grams(const struct builder *builder, const struct literal *literal) {
    const size_t tier = tier_for(literal);
    const size_t grams = literal->length - SAMPLINGS[tier].gram + 1;
    uint8_t *popularity = builder->popularity;
    const unsigned shift = builder->popularity_shift;
    for (size_t at = 0; at < grams; at++) {
        uint8_t *count = &popularity[hash_in_tier(literal->bytes + at, tier) >> shift];
        if (*count < UINT8_MAX) {
            (*count)++;
        }
    }
}

static bool note_if_usable(struct builder *builder, size_t rule, const struct need *need) {
    for (size_t i = 0; i < need->count; i++) {
        if (tier_for(&need->choices[i]) == TIERS) {
            return false;
        }
    }
    struct buffer *literals = &builder->index->literals;
    const struct usable_need usable = {(uint32_t)(literals->length / sizeof(struct literal)),
                                       (uint16_t)need->count, (uint16_t)rule};
    buffer_append(&builder->needs, (struct text){(const char *)&usable, sizeof usable});
    buffer_append(literals,
                  (struct text){(const char *)need->choices, need->count * sizeof(struct literal)});
    for (size_t i = 0; i < need->count; i++) {
        count_grams(builder, &need->choices[i]);
    }
    return true;
}

static void read_rule(struct builder *builder, size_t rule, const struct regex *regex) {
    struct literal_index *index = builder->index;
    bool is_indexed = false;
    if (regex != NULL) {
        struct literals literals;
        literals_extract(regex_pattern(regex), regex_is_literal(regex), &literals);
        index->prefixes[rule] = literals.prefix;
        for (size_t i = 0; i < literals.count; i++) {
            is_indexed |= note_if_usable(builder, rule, &literals.needs[i]);
        }
    }
    if (!is_indexed) {
        index->unindexed[index->unindexed_count++] = (uint16_t)rule;
    }
}

// Finds the least popular run of `stride` grams, and returns its cost. Of equals, here and among
// a rule's needs, the last wins: messages tend to begin alike, and to differ further on.
static size_t best_window(const struct builder *builder, const struct literal *literal,
                          uint8_t *offset) {
    const size_t tier = tier_for(literal);
    const size_t stride = SAMPLINGS[tier].stride;
    const size_t grams = literal->length - SAMPLINGS[tier].gram + 1;
    size_t sharers_before[LITERAL_MAX_BYTES + 1];
    sharers_before[0] = 0;
    size_t min = SIZE_MAX;
    size_t best_end = stride;
    for (size_t end = 1; end <= grams; end++) {
        const uint64_t hash = hash_in_tier(literal->bytes + end - 1, tier);
        sharers_before[end] =
            sharers_before[end - 1] + builder->popularity[hash >> builder->popularity_shift];
        if (end >= stride && sharers_before[end] - sharers_before[end - stride] <= min) {
            min = sharers_before[end] - sharers_before[end - stride];
            best_end = end;
        }
    }
    *offset = (uint8_t)(best_end - stride);
    // Every tier in use is one more pass over each line, so the first is preferred.
    return min << (3 * tier);
}

static struct plan plan_for(const struct builder *builder, struct usable_need need) {
    struct plan plan = {.need = need};
    for (size_t i = 0; i < need.count; i++) {
        const struct literal *literal = literal_at(builder->index, need.first + i);
        plan.cost += best_window(builder, literal, &plan.offsets[i]);
    }
    return plan;
}

static void enter(struct literal_index *index, const struct plan *plan) {
    for (uint32_t i = 0; i < plan->need.count; i++) {
        struct gram_entry entry = {.literal = plan->need.first + i, .rule = plan->need.rule};
        const size_t tier = tier_for(literal_at(index, entry.literal));
        for (size_t step = 0; step < SAMPLINGS[tier].stride; step++) {
            entry.offset = (uint8_t)(plan->offsets[i] + step);
            buffer_append(&index->tiers[tier].entries,
                          (struct text){(const char *)&entry, sizeof entry});
        }
    }
}

static void enter_best_needs(const struct builder *builder) {
    const struct usable_need *needs = (const struct usable_need *)builder->needs.bytes;
    const size_t count = builder->needs.length / sizeof *needs;
    for (size_t at = 0; at < count;) {
        struct plan best = plan_for(builder, needs[at]);
        while (++at < count && needs[at].rule == best.need.rule) {
            const struct plan plan = plan_for(builder, needs[at]);
            best = plan.cost <= best.cost ? plan : best;
        }
        enter(builder->index, &best);
    }
}

static bool fill_tier(struct literal_index *index, size_t number) {
    struct tier *tier = &index->tiers[number];
    struct gram_entry *entries = (struct gram_entry *)tier->entries.bytes;
    const size_t count = tier->entries.length / sizeof *entries;
    if (count == 0) {
        return !tier->entries.failed;
    }
    tier->seen_shift = shift_for(count * SEEN_SLOTS_PER_GRAM + EXTRA_SLOTS);
    tier->bucket_shift = shift_for(count * 2);
    tier->seen = memory_allocate_zeroed(slots_for(tier->seen_shift), sizeof *tier->seen);
    tier->buckets = memory_allocate_zeroed(slots_for(tier->bucket_shift), sizeof *tier->buckets);
    if (tier->entries.failed || tier->seen == NULL || tier->buckets == NULL) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        const char *bytes = literal_at(index, entries[i].literal)->bytes + entries[i].offset;
        const uint64_t hash = hash_in_tier(bytes, number);
        tier->seen[hash >> tier->seen_shift] = 1;
        entries[i].next = tier->buckets[hash >> tier->bucket_shift];
        tier->buckets[hash >> tier->bucket_shift] = (uint32_t)i + 1;
    }
    return true;
}

static bool build(struct builder *builder, struct regex *const *regexes, size_t count) {
    for (size_t rule = 0; rule < count; rule++) {
        read_rule(builder, rule, regexes[rule]);
    }
    bool built = !builder->needs.failed && !builder->index->literals.failed;
    if (built) {
        enter_best_needs(builder);
    }
    for (size_t tier = 0; built && tier < TIERS; tier++) {
        built = fill_tier(builder->index, tier);
    }
    return built;
}

struct literal_index *literal_index_create(struct regex *const *regexes, size_t count) {
    struct literal_index *index = memory_allocate_zeroed(1, sizeof *index);
    if (index == NULL) {
        return NULL;
    }
    index->prefixes = memory_allocate_zeroed(count, sizeof *index->prefixes);
    index->unindexed = memory_allocate_zeroed(count, sizeof *index->unindexed);
    struct builder builder = {
        index, .popularity_shift = shift_for(count * POPULARITY_SLOTS_PER_RULE + 4 * EXTRA_SLOTS)};
    builder.popularity = memory_allocate_zeroed(slots_for(builder.popularity_shift), 1);
    if (index->prefixes == NULL || index->unindexed == NULL || builder.popularity == NULL ||
        !build(&builder, regexes, count)) {
        literal_index_free(index);
        index = NULL;
    }
    memory_free(builder.popularity);
    buffer_free(&builder.needs);
    return index;
}

void literal_index_free(struct literal_index *index) {
    if (index == NULL) {
        return;
    }
    for (struct tier *tier = index->tiers; tier < index->tiers + TIERS; tier++) {
        buffer_free(&tier->entries);
        memory_free(tier->seen);
        memory_free(tier->buckets);
    }
    buffer_free(&index->literals);
    memory_free(index->prefixes);
    memory_free(index->unindexed);
    memory_free(index);
}

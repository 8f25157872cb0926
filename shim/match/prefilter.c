#include "match/prefilter.h"

#include "base/large_stack.h"
#include "base/memory.h"
#include "match/line.h"
#include "match/literal_index.h"

#include <stdatomic.h>

struct prefilter {
    struct literal_index *_Atomic index; // while there is none, every rule is a candidate
    size_t rule_count;
    struct regex *regexes[];
};

struct prefilter *prefilter_create(struct regex *const *regexes, size_t count) {
    struct prefilter *filter = memory_allocate(sizeof *filter + count * sizeof(struct regex *));
    if (filter != NULL) {
        atomic_init(&filter->index, NULL);
        filter->rule_count = count;
        memcpy(filter->regexes, regexes, count * sizeof(struct regex *));
    }
    return filter;
}

void prefilter_free(struct prefilter *filter) {
    if (filter != NULL) {
        literal_index_free(filter->index);
        memory_free(filter);
    }
}

// Threads that come at once each build one, so that none waits for another.
static void build_index(void *argument) {
    struct prefilter *filter = argument;
    struct literal_index *index = literal_index_create(filter->regexes, filter->rule_count);
    struct literal_index *none = NULL;
    if (!atomic_compare_exchange_strong(&filter->index, &none, index)) {
        literal_index_free(index);
    }
}

__attribute__((noinline)) void prefilter_prepare(struct prefilter *filter) {
    if (filter->index == NULL) {
        large_stack_call(build_index, filter);
    }
}

// NULL if memory ran out.
static const struct literal_index *index_of(struct prefilter *filter) {
    const struct literal_index *index = filter->index;
    if (index == NULL) {
        prefilter_prepare(filter);
        index = filter->index;
    }
    return index;
}

static void add_candidate(struct candidates *candidates, uint16_t rule) {
    size_t position = candidates->count;
    while (position > 0 && candidates->found[position - 1] > rule) {
        position--;
    }
    if (position > 0 && candidates->found[position - 1] == rule) {
        return;
    }
    if (candidates->count == MAX_CANDIDATES) {
        candidates->overflowed = true;
        return;
    }
    for (size_t i = candidates->count++; i > position; i--) {
        candidates->found[i] = candidates->found[i - 1];
    }
    candidates->found[position] = rule;
}

// What a pass over some text works with.
struct search {
    const struct literal_index *index;
    struct text text;
    struct candidates *candidates; // NULL to stop at the first literal
};

// Looks for the literals that contain the gram. True if the search is over.
__attribute__((always_inline)) static inline bool
examine(const struct search *search, const struct tier *tier, uint64_t hash, const char *gram) {
    const struct gram_entry *entries = (const struct gram_entry *)tier->entries.bytes;
    const size_t at = (size_t)(gram - search->text.bytes);
    for (uint32_t next = tier->buckets[hash >> tier->bucket_shift]; next != 0;) {
        const struct gram_entry *entry = &entries[next - 1];
        const struct literal *literal = literal_at(search->index, entry->literal);
        if (at >= entry->offset && at - entry->offset + literal->length <= search->text.length &&
            literal_agrees(literal, gram - entry->offset, literal->length)) {
            if (search->candidates == NULL) {
                return true;
            }
            add_candidate(search->candidates, entry->rule);
            if (search->candidates->overflowed) {
                return true;
            }
        }
        next = entry->next;
    }
    return false;
}

__attribute__((always_inline)) static inline bool is_seen(const struct tier *tier, size_t number,
                                                          const char *gram) {
    const uint64_t hash = hash_gram(gram, SAMPLINGS[number].gram);
    return __builtin_expect(tier->seen[hash >> tier->seen_shift] != 0, 0);
}

// The first sample from `at` to `last` that may be part of a literal, or NULL.
__attribute__((always_inline)) static inline const char *
next_hit(const struct tier *tier, size_t number, const char *at, const char *last) {
    const ptrdiff_t stride = (ptrdiff_t)SAMPLINGS[number].stride;
    // Four samples share one test for the end.
    for (ptrdiff_t groups = (last - at + stride) / (4 * stride); groups > 0; groups--) {
#pragma GCC unroll 4
        for (size_t i = 0; i < 4; i++, at += stride) {
            if (is_seen(tier, number, at)) {
                return at;
            }
        }
    }
    for (; at <= last; at += stride) {
        if (is_seen(tier, number, at)) {
            return at;
        }
    }
    return NULL;
}

// Returns where the search ended. Always inlined, to be compiled for each tier's gram and stride.
__attribute__((always_inline)) static inline size_t sample(const struct search *search,
                                                           size_t number) {
    const struct tier *tier = &search->index->tiers[number];
    const struct sampling sampling = SAMPLINGS[number];
    const struct text text = search->text;
    if (text.length < sampling.gram) {
        return text.length;
    }
    const char *last = text.bytes + text.length - sampling.gram;
    for (const char *at = text.bytes; (at = next_hit(tier, number, at, last)) != NULL;
         at += sampling.stride) {
        if (examine(search, tier, hash_gram(at, sampling.gram), at)) {
            return (size_t)(at - text.bytes);
        }
    }
    return text.length;
}

// Not inlined: among the variables of its caller, the loops run out of registers.
__attribute__((noinline)) static size_t sample_tier(const struct search *search, size_t tier) {
    if (tier == 0) {
        return sample(search, 0);
    }
    return tier == 1 ? sample(search, 1) : sample(search, 2);
}

void prefilter_search(struct prefilter *filter, struct text text, struct candidates *candidates) {
    const struct search search = {index_of(filter), text, candidates};
    candidates->text = text;
    candidates->count = 0;
    candidates->next_found = 0;
    candidates->next_unindexed = 0;
    candidates->overflowed = search.index == NULL;
    if (search.index == NULL) {
        return;
    }
#pragma GCC unroll 3
    for (size_t tier = 0; tier < TIERS; tier++) {
        if (search.index->tiers[tier].seen != NULL) {
            sample_tier(&search, tier);
        }
    }
}

static bool allows_start(const struct literal_index *index, size_t rule, struct text start) {
    if (index == NULL) {
        return true;
    }
    const struct literal *prefix = &index->prefixes[rule];
    return literal_agrees(prefix, start.bytes,
                          start.length < prefix->length ? start.length : prefix->length);
}

bool prefilter_allows_start(struct prefilter *filter, size_t rule, struct text start) {
    return allows_start(index_of(filter), rule, start);
}

static bool next_listed(const struct prefilter *filter, struct candidates *candidates,
                        size_t *rule) {
    if (candidates->overflowed) {
        *rule = candidates->next_found++;
        return *rule < filter->rule_count;
    }
    const struct literal_index *index = filter->index;
    const size_t found = candidates->next_found < candidates->count
                             ? candidates->found[candidates->next_found]
                             : SIZE_MAX;
    if (candidates->next_unindexed < index->unindexed_count &&
        index->unindexed[candidates->next_unindexed] < found) {
        *rule = index->unindexed[candidates->next_unindexed++];
        return true;
    }
    candidates->next_found++;
    *rule = found;
    return found != SIZE_MAX;
}

bool prefilter_next(const struct prefilter *filter, struct candidates *candidates, size_t *rule) {
    while (next_listed(filter, candidates, rule)) {
        if (allows_start(filter->index, *rule, candidates->text)) {
            return true;
        }
    }
    return false;
}

struct rule_numbers prefilter_unindexed(struct prefilter *filter) {
    const struct literal_index *index = index_of(filter);
    return index != NULL ? (struct rule_numbers){index->unindexed_count, index->unindexed}
                         : (struct rule_numbers){0};
}

// The last pass is for escapes, which can stand in the middle of a literal.
static size_t first_hit(const struct search *search, size_t pass) {
    _Static_assert(SKIM_PASSES == TIERS + 1, "a pass for each tier, and one more");
    const struct text text = search->text;
    if (pass < TIERS) {
        return search->index->tiers[pass].seen != NULL ? sample_tier(search, pass) : text.length;
    }
    const char *escape = memchr(text.bytes, ESCAPE, text.length);
    return escape != NULL ? (size_t)(escape - text.bytes) : text.length;
}

// Each pass goes on only when its hit has been left behind, so no byte is looked at again and
// again.
size_t prefilter_skim(struct prefilter *filter, struct text input, size_t at, struct skim *skim) {
    const struct search search = {filter->index, text_from(input, at), NULL};
    if (at < skim->past_first_hit || search.index == NULL) {
        return at;
    }
    size_t past_first = SIZE_MAX;
#pragma GCC unroll 4
    for (size_t pass = 0; pass < SKIM_PASSES; pass++) {
        if (at >= skim->past_hit[pass]) {
            skim->past_hit[pass] = at + first_hit(&search, pass) + 1;
        }
        past_first = skim->past_hit[pass] < past_first ? skim->past_hit[pass] : past_first;
    }
    skim->past_first_hit = past_first;
    const char *newline = memrchr(search.text.bytes, '\n', past_first - 1 - at);
    return newline != NULL ? (size_t)(newline - input.bytes) + 1 : at;
}

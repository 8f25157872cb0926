// Narrows a line down to the few rules that could match it, in a time that hardly depends on how
// many rules there are. It may name a rule that does not match, but never omits one that does.
#pragma once

#include "base/text.h"
#include "match/regex.h"

#include <stdint.h>

struct prefilter;

// One regex for each rule, at most 65,535; NULL stands for a rule that matches every line. Many
// processes never print, so the index is built at its first use, or by prefilter_prepare.
struct prefilter *prefilter_create(struct regex *const *regexes, size_t count);
void prefilter_prepare(struct prefilter *filter);
void prefilter_free(struct prefilter *filter);

enum {
    MAX_CANDIDATES = 48,
    SKIM_PASSES = 4
};

// The rules that could match one line, and how far prefilter_next has come through them.
struct candidates {
    struct text text;
    size_t count;
    size_t next_found;
    size_t next_unindexed;
    bool overflowed; // too many were found to list, so every rule is one
    uint16_t found[MAX_CANDIDATES];
};

void prefilter_search(struct prefilter *filter, struct text text, struct candidates *candidates);

// Gives the candidates in rising order, and false after the last.
bool prefilter_next(const struct prefilter *filter, struct candidates *candidates, size_t *rule);

// False if the rule cannot match a line that starts with `start`.
bool prefilter_allows_start(struct prefilter *filter, size_t rule, struct text start);

struct rule_numbers {
    size_t count;
    const uint16_t *numbers;
};

// The rules that no literal tells of. `numbers` is NULL if memory ran out.
struct rule_numbers prefilter_unindexed(struct prefilter *filter);

// How far prefilter_skim has looked ahead. All zeros is a fresh one.
struct skim {
    size_t past_hit[SKIM_PASSES];
    size_t past_first_hit;
};

// `at` is the start of a line of `input`, and never goes back. Returns the end of the lines from
// there that end in '\n' and that only an unindexed rule could match. It may stop short of that.
// Ask for those rules first: until the index is built, this skips nothing.
size_t prefilter_skim(struct prefilter *filter, struct text input, size_t at, struct skim *skim);

// PCRE2 within bounds of time, memory and stack.
#pragma once

#include "base/text.h"

#include <stdint.h>

struct regex;

// One thread's matching memory, and the groups of its latest match. All zeros is a fresh one.
struct regex_scratch {
    struct pcre2_real_match_data_8 *groups;
    struct pcre2_real_match_context_8 *quick;
    struct pcre2_real_match_context_8 *metered;
    struct pcre2_real_jit_stack_8 *jit_stack;
    uint32_t group_capacity;
    uint32_t groups_set; // the later ones hold what an earlier match left
    size_t work;         // since the clock was last read
    size_t position;     // at the previous step
    int64_t deadline_us; // for the current line; 0 until a match turns out to be slow
};

enum regex_result {
    REGEX_NO_MATCH,
    REGEX_MATCH,
    REGEX_GAVE_UP, // the regex needed more time, stack or heap than its limits allow
    REGEX_NO_MEMORY,
};

struct regex_error {
    char message[128];
    size_t offset;
};

// `pattern` must outlive the regex. With `literal`, no character in it is special. An error
// is always found here, though the work of compiling may be left until the first match.
struct regex *regex_compile(const char *pattern, bool literal, struct regex_error *error);
// The same for a pattern that is known to be right, which is then hardly looked at.
struct regex *regex_trust(const char *pattern, bool literal, struct regex_error *error);
// Does now what was left until the first match. These two accept NULL.
void regex_prepare(struct regex *regex);
void regex_free(struct regex *regex);

// For an application that is about to confine itself: no executable memory is asked for once this
// returns.
void regex_forbid_jit(void);

const char *regex_pattern(const struct regex *regex);
bool regex_is_literal(const struct regex *regex);
// False if it is sure that a match can start anywhere.
bool regex_could_be_anchored(const struct regex *regex);
// True if it is sure that the regex cannot match an empty string.
bool regex_needs_text(const struct regex *regex);
// For a trusted pattern, it may be too high.
uint32_t regex_group_count(const struct regex *regex);

// Named groups, sorted by name. With (?J) a name can occur more than once.
uint32_t regex_name_count(const struct regex *regex);
const char *regex_name(const struct regex *regex, uint32_t index);

// All the matches between two of these calls share one time limit.
static inline void regex_begin_line(struct regex_scratch *scratch) {
    scratch->deadline_us = 0;
    scratch->work = 0;
}

enum regex_result regex_match(struct regex *regex, struct text text, struct regex_scratch *scratch);
enum regex_result regex_match_not_empty(struct regex *regex, struct text text,
                                        struct regex_scratch *scratch);

// False only if no line that starts with `start` can match.
bool regex_could_match(struct regex *regex, struct text start, struct regex_scratch *scratch);

// A group of the latest match in `text`; its bytes are NULL if it took no part. Group 0 is the
// match.
struct text regex_group(const struct regex_scratch *scratch, struct text text, uint32_t group);
struct text regex_named_group(const struct regex *regex, const struct regex_scratch *scratch,
                              struct text text, const char *name);

void regex_scratch_free(struct regex_scratch *scratch);

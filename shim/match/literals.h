// Reads off a regex the fixed text that every match must contain, and the few facts that the loader
// needs, which spares compiling most regexes at the start. It claims only what it is sure of:
// syntax that it does not know yields nothing, and the rule is then tried on every line.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
    LITERAL_MAX_BYTES = 31,
    NEED_MAX_CHOICES = 8,
    MAX_NEEDS = 8
};

// Literals are stored and compared with this bit set in every byte, which ignores ASCII case. It
// also confuses some punctuation, and that only ever costs a needless regex run.
enum {
    LITERAL_FOLD = 0x20
};

struct literal {
    uint8_t length;
    char bytes[LITERAL_MAX_BYTES];
};

// A matching line contains at least one of the choices.
struct need {
    size_t count;
    struct literal choices[NEED_MAX_CHOICES];
};

struct literals {
    struct literal prefix; // a matching line starts with this; it may be empty
    size_t count;
    struct need needs[MAX_NEEDS]; // a matching line meets all of these
};

struct regex_outline {
    bool
        is_certain; // the pattern compiles, has no named group, and PCRE2 would agree with the rest
    bool is_anchored;
    bool needs_text; // it cannot match an empty string
    uint32_t group_count;
};

// With `literal`, the pattern is plain text. What is found holds only if the pattern compiles.
struct regex_outline literals_extract(const char *pattern, bool literal, struct literals *found);

static inline bool literal_word_agrees(const struct literal *literal, const char *bytes,
                                       size_t at) {
    uint64_t word = 0;
    memcpy(&word, bytes + at, sizeof word);
    word |= 0x0101010101010101 * LITERAL_FOLD;
    return memcmp(&word, literal->bytes + at, sizeof word) == 0;
}

// Whether `length` bytes equal the start of the literal, folded.
static inline bool literal_agrees(const struct literal *literal, const char *bytes, size_t length) {
    const size_t word = sizeof(uint64_t);
    size_t at = 0;
    if (length < word) {
        while (at < length && (bytes[at] | LITERAL_FOLD) == literal->bytes[at]) {
            at++;
        }
        return at == length;
    }
    bool agrees = literal_word_agrees(literal, bytes, length - word);
    for (; agrees && at + word < length; at += word) {
        agrees = literal_word_agrees(literal, bytes, at);
    }
    return agrees;
}

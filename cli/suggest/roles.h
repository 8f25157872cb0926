// Reads a line: which of its tokens are its level, a status, a name, or a time, a PID or an
// address.
#pragma once

#include "cli/suggest/tokens.h"

enum {
    CAUSE_BYTES = 32
};

struct reading {
    struct text text; // its start, in `bytes`
    size_t count;
    struct token tokens[TOKENS_MOST];
    bool has_time;
    bool has_level;
    // A level letter, a status, or words inside a value or past the cut, that tell of an error.
    // Fixed words are the same in every line of a kind, so they are looked at later, and once.
    char alarm[CAUSE_BYTES];
    char bytes[TOKENS_MOST_BYTES];
};

void reading_make(struct reading *reading, struct text line);

// Whether a word could be a name: it is no level, outcome, verb, or sign of an error.
bool could_be_name(struct text word, enum meaning meaning);

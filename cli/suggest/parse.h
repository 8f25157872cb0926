// Splits a line into tokens, and labels its statuses, names, times, PIDs and addresses.
#pragma once

#include "cli/suggest/tokens.h"
#include "engine/rules.h"

enum {
    ERROR_SIGN_BYTES = 32
};

struct parsed_line {
    const struct origin *origin; // parse_line leaves this to its caller
    struct text text;            // the start of the line, kept in `bytes`
    size_t count;
    struct token tokens[MAX_TOKENS];
    bool has_time;
    enum level level; // its own, or LEVEL_NONE
    // A level, a status, or words inside a value that tell of an error; or empty. Fixed words are
    // the same in every line of a group, so they are searched once for the group instead.
    char error_sign[ERROR_SIGN_BYTES];
    char bytes[TOKENS_MAX_BYTES];
};

void parse_line(struct parsed_line *parsed, struct text line);

// Whether a word could be a name: it is no outcome, verb or error word.
bool could_be_name(struct text word, enum meaning meaning);

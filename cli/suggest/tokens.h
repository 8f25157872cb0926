// Cuts a line into words, punctuation marks and values. A value is a number, name or path that a
// message is filled in with.
#pragma once

#include "cli/suggest/vocabulary.h"

#include <stdint.h>

enum {
    TOKENS_MAX_BYTES = 1024, // of a line; what follows is one FORM_REST
    MAX_TOKENS = 200,
};

enum form {
    FORM_WORD,
    FORM_MARK, // a punctuation mark, or a run of the same one
    FORM_END,  // of the line
    FORM_REST, // the line went on

    // From here on, values.
    FORM_NUMBER,  // also a date, a time, a version or an IPv4 address
    FORM_HEX,     // also a UUID, a MAC or an IPv6 address
    FORM_POINTER, // 0x...
    FORM_MEASURE, // a size or a duration, with its unit
    FORM_ID,      // anything else with a digit in it
    FORM_PATH,    // also a file's or a host's name with a dot
    FORM_NAME,    // a word where a user's or a host's name stands
    FORM_FIELD,   // all that stands between the brackets of a header's "[thread]"
    FORM_CALENDAR,
};

// What a token's position in the line says about it. parse.c sets all but the level.
enum label {
    LABEL_NONE,
    LABEL_LEVEL,
    LABEL_STATUS,  // one of a few values, such as an exit code, which a rule must list
    LABEL_PER_RUN, // a time, a PID or an address, which the next run will print differently
};

struct token {
    uint16_t start;
    uint16_t length;
    uint16_t gap; // the blanks before it
    enum form form : 8;
    enum label label : 8;
    enum meaning meaning : 8; // of a word
};

// Returns the number of tokens. The last is FORM_END or FORM_REST. `level_marker` is empty, or the
// part of the line that gives its level. That part is always one word, so no wildcard covers it.
size_t tokens_of(struct text line, struct text level_marker, struct token tokens[MAX_TOKENS]);

// Matches a value such as "solver.cc", with or without a line number.
#define SOURCE_FILE "\\.(?:c|cc|cpp|cxx|h|hpp|py|rs|go|js)(?::|$)"

static inline struct text token_text(struct text line, const struct token *token) {
    return text_slice(line, token->start, (size_t)token->start + token->length);
}

static inline bool token_is_value(const struct token *token) {
    return token->form >= FORM_NUMBER;
}

static inline bool token_ends_line(const struct token *token) {
    return token->form == FORM_END || token->form == FORM_REST;
}

static inline bool is_one_of(char byte, const char *set) {
    return byte != '\0' && strchr(set, byte) != NULL;
}

static inline bool token_is_mark(struct text line, const struct token *token, const char *marks) {
    return token->form == FORM_MARK && is_one_of(line.bytes[token->start], marks);
}

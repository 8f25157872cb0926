// A line and its tokens, and the means to look at them while parse.c and levels.c read it.
#pragma once

#include "cli/suggest/tokens.h"

#include <ctype.h>
#include <stdio.h>

enum {
    ERROR_SIGN_BYTES = 32,
    HEADER_TOKENS = 24, // a level letter comes no later
};

struct parsed_line {
    struct text text; // its start, in `bytes`
    size_t count;
    struct token tokens[MAX_TOKENS];
    bool has_time;
    bool has_level;
    // A level letter, a status, or words inside a value or past the cut, that tell of an error.
    // Fixed words are the same in every line of a kind, so they are looked at later, and once.
    char error_sign[ERROR_SIGN_BYTES];
    char bytes[TOKENS_MAX_BYTES];
};

static inline struct text parsed_text(const struct parsed_line *parsed, size_t index) {
    return token_text(parsed->text, &parsed->tokens[index]);
}

// False outside the line, also just before it.
static inline bool parsed_has_mark(const struct parsed_line *parsed, size_t index,
                                   const char *marks) {
    return index < parsed->count && token_is_mark(parsed->text, &parsed->tokens[index], marks);
}

static inline bool parsed_has_form(const struct parsed_line *parsed, size_t index, enum form form) {
    return index < parsed->count && parsed->tokens[index].form == form;
}

// In `shape`, 9 stands for any digit.
static inline bool has_shape(struct text text, const char *shape) {
    const size_t length = strlen(shape);
    for (size_t start = 0; start + length <= text.length; start++) {
        size_t same = 0;
        while (same < length &&
               (shape[same] == '9' ? isdigit((unsigned char)text.bytes[start + same])
                                   : text.bytes[start + same] == shape[same])) {
            same++;
        }
        if (same == length) {
            return true;
        }
    }
    return false;
}

static inline size_t leading_digits(struct text text) {
    size_t count = 0;
    while (count < text.length && isdigit((unsigned char)text.bytes[count])) {
        count++;
    }
    return count;
}

static inline bool is_whole_number(struct text text) {
    return text.length > 0 && leading_digits(text) == text.length;
}

static inline void parsed_note_error(struct parsed_line *parsed, struct text cause) {
    if (parsed->error_sign[0] == '\0' && cause.length > 0) {
        snprintf(parsed->error_sign, sizeof parsed->error_sign, "%.*s", (int)cause.length,
                 cause.bytes);
    }
}

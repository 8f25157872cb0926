// A set of strings, in the order of their addition: a buffer in which each ends in a NUL.
#pragma once

#include "base/buffer.h"
#include "cli/report.h"

// Iterates from a `string` of NULL. NULL at the end.
static inline const char *strings_next(const struct buffer *strings, const char *string) {
    const size_t at = string != NULL ? (size_t)(string - strings->bytes) + strlen(string) + 1 : 0;
    return at < strings->length ? strings->bytes + at : NULL;
}

static inline bool strings_have(const struct buffer *strings, const char *wanted) {
    const char *string = strings_next(strings, NULL);
    while (string != NULL && strcmp(string, wanted) != 0) {
        string = strings_next(strings, string);
    }
    return string != NULL;
}

// False if the set has it already.
static inline bool strings_add(struct buffer *strings, const char *string) {
    if (strings_have(strings, string)) {
        return false;
    }
    require_memory(buffer_append(strings, (struct text){string, strlen(string) + 1}));
    return true;
}

// memcpy and memchr for the pieces of a line, most of which are shorter than a call is worth. Two
// accesses that may overlap cover any length from their width to twice that.
#pragma once

#include "base/text.h"

#include <stdint.h>

enum {
    MAX_SHORT_TEXT_LENGTH = 32
};

__attribute__((always_inline)) static inline void copy_both_ends(char *to, struct text text,
                                                                 size_t width) {
    memcpy(to, text.bytes, width);
    memcpy(to + text.length - width, text.bytes + text.length - width, width);
}

__attribute__((always_inline)) static inline void short_text_copy(char *to, struct text text) {
    if (text.length > MAX_SHORT_TEXT_LENGTH) {
        memcpy(to, text.bytes, text.length);
    } else if (text.length >= 16) {
        copy_both_ends(to, text, 16);
    } else if (text.length >= 8) {
        copy_both_ends(to, text, 8);
    } else if (text.length >= 4) {
        copy_both_ends(to, text, 4);
    } else if (text.length > 0) {
        copy_both_ends(to, text, 1);
        to[text.length / 2] = text.bytes[text.length / 2];
    }
}

__attribute__((always_inline)) static inline bool newline_at_either_end(struct text text,
                                                                        size_t width) {
    typedef char bytes __attribute__((vector_size(16)));
    typedef uint64_t words __attribute__((vector_size(16)));
    words front = {0};
    words back = {0};
    if (width == sizeof front) {
        memcpy(&front, text.bytes, width);
        memcpy(&back, text.bytes + text.length - width, width);
    } else {
        uint64_t first = 0;
        uint64_t last = 0;
        memcpy(&first, text.bytes, width);
        memcpy(&last, text.bytes + text.length - width, width);
        front = (words){first, last};
    }
    const words found = (words)(((bytes)front == '\n') | ((bytes)back == '\n'));
    return (found[0] | found[1]) != 0;
}

// The text must not be empty.
__attribute__((always_inline)) static inline bool short_text_has_newline(struct text text) {
    if (text.length > MAX_SHORT_TEXT_LENGTH) {
        return text_contains(text, '\n');
    }
    if (text.length >= 16) {
        return newline_at_either_end(text, 16);
    }
    if (text.length >= 8) {
        return newline_at_either_end(text, 8);
    }
    if (text.length >= 4) {
        return newline_at_either_end(text, 4);
    }
    return text.bytes[0] == '\n' || text.bytes[text.length / 2] == '\n' ||
           text.bytes[text.length - 1] == '\n';
}

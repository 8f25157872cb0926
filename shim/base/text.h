// A view of bytes that someone else owns. It may hold NULs and need not end in one.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

struct text {
    const char *bytes;
    size_t length;
};

static inline struct text text_of(const char *string) {
    return (struct text){string, strlen(string)};
}

static inline struct text text_slice(struct text text, size_t start, size_t end) {
    return (struct text){text.bytes + start, end - start};
}

static inline struct text text_from(struct text text, size_t start) {
    return text_slice(text, start, text.length);
}

static inline bool text_ends_with(struct text text, char last) {
    return text.length > 0 && text.bytes[text.length - 1] == last;
}

static inline bool text_contains(struct text text, char byte) {
    return memchr(text.bytes, byte, text.length) != NULL;
}

// The length up to and with the last '\n', or 0.
static inline size_t text_whole_lines(struct text text) {
    if (text.length == 0 || text_ends_with(text, '\n')) {
        return text.length;
    }
    const char *last = memrchr(text.bytes, '\n', text.length);
    return last != NULL ? (size_t)(last - text.bytes) + 1 : 0;
}

static inline bool text_starts_with(struct text text, const char *prefix) {
    const size_t length = strlen(prefix);
    return text.length >= length && memcmp(text.bytes, prefix, length) == 0;
}

static inline bool text_same(struct text one, struct text other) {
    return one.length == other.length && memcmp(one.bytes, other.bytes, one.length) == 0;
}

static inline bool text_equals(struct text text, const char *string) {
    return text_same(text, text_of(string));
}

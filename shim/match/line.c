#include "match/line.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum {
    BELL = 0x07
};

typedef unsigned char sixteen_bytes __attribute__((vector_size(16)));

static bool is_special(char byte) {
    return byte == '\n' || byte == '\r' || byte == ESCAPE;
}

// The index of the first byte for which a comparison held, or 16.
static size_t first_true(sixteen_bytes results) {
#ifdef __SSE2__
    const unsigned bits = (unsigned)_mm_movemask_epi8((__m128i)results);
    return bits != 0 ? (size_t)__builtin_ctz(bits) : 16;
#else
    _Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the lowest bit is the first byte");
    uint64_t words[2];
    memcpy(words, &results, sizeof words);
    if ((words[0] | words[1]) == 0) {
        return 16;
    }
    return words[0] != 0 ? (size_t)__builtin_ctzll(words[0]) / 8
                         : 8 + (size_t)__builtin_ctzll(words[1]) / 8;
#endif
}

// The index of the first line end or escape among 16 bytes, or 16.
static size_t first_special_of_16(const char *bytes) {
    sixteen_bytes chunk;
    memcpy(&chunk, bytes, sizeof chunk);
    // One comparison rules out most chunks: all three are control characters.
    if (first_true((sixteen_bytes)((chunk & 0xe0) == 0)) == 16) {
        return 16;
    }
    return first_true((sixteen_bytes)((chunk == '\n') | (chunk == '\r') | (chunk == ESCAPE)));
}

static size_t next_special(struct text input, size_t at) {
    const size_t start = at;
    for (; at + 16 <= input.length; at += 16) {
        const size_t index = first_special_of_16(input.bytes + at);
        if (index < 16) {
            return at + index;
        }
    }
    if (at > start) {
        // Overlaps bytes that are already known to be ordinary.
        return input.length - 16 + first_special_of_16(input.bytes + input.length - 16);
    }
    while (at < input.length && !is_special(input.bytes[at])) {
        at++;
    }
    return at;
}

struct line line_first(struct text input) {
    struct line line = {.body = next_special(input, 0)};
    while (line.body < input.length && input.bytes[line.body] == ESCAPE) {
        line.has_escapes = true;
        line.body = next_special(input, line.body + 1);
    }
    size_t end = line.body;
    if (end < input.length && input.bytes[end] == '\r') {
        end++;
    }
    if (end < input.length && input.bytes[end] == '\n') {
        end++;
    }
    line.bytes = text_slice(input, 0, end);
    return line;
}

bool line_is_finished(struct line line, struct text input) {
    return line.bytes.length < input.length || text_ends_with(line.bytes, '\n');
}

static size_t skip_range(struct text body, size_t at, char lowest, char highest, size_t max) {
    for (; max > 0 && at < body.length; max--, at++) {
        if (body.bytes[at] < lowest || body.bytes[at] > highest) {
            break;
        }
    }
    return at;
}

// An OSC ends in BEL or in ESC and a backslash, which is then skipped as a two-byte escape.
static size_t skip_osc(struct text body, size_t at) {
    while (at < body.length && body.bytes[at] != BELL && body.bytes[at] != ESCAPE) {
        at++;
    }
    return skip_range(body, at, BELL, BELL, 1);
}

// A broken or unfinished escape ends where it stops making sense. So the text of an unfinished
// line is always a prefix of the text that it will have.
static size_t skip_escape(struct text body, size_t at) {
    at++;
    if (at < body.length && body.bytes[at] == '[') {
        at = skip_range(body, at + 1, ' ', '?', SIZE_MAX);
        return skip_range(body, at, '@', '~', 1);
    }
    if (at < body.length && body.bytes[at] == ']') {
        return skip_osc(body, at + 1);
    }
    at = skip_range(body, at, ' ', '/', SIZE_MAX);
    return skip_range(body, at, '0', '~', 1);
}

__attribute__((noinline)) static struct text without_escapes(struct text body,
                                                             struct buffer *scratch) {
    buffer_clear(scratch);
    size_t at = 0;
    while (at < body.length) {
        const size_t escape = next_special(body, at);
        buffer_append(scratch, text_slice(body, at, escape));
        at = escape < body.length ? skip_escape(body, escape) : escape;
    }
    return buffer_text(scratch);
}

struct text line_text(struct line line, struct buffer *scratch) {
    struct text text = text_slice(line.bytes, 0, line.body);
    scratch->failed = false;
    if (line.has_escapes) {
        text = without_escapes(text, scratch);
    }
    while (text_ends_with(text, '\0')) {
        text.length--;
    }
    return text;
}

size_t line_position_of(struct line line, size_t offset) {
    if (!line.has_escapes) {
        return offset;
    }
    const struct text body = text_slice(line.bytes, 0, line.body);
    size_t at = 0;
    for (;;) {
        const size_t escape = next_special(body, at);
        if (offset < escape - at || escape == body.length) {
            return at + offset;
        }
        offset -= escape - at;
        at = skip_escape(body, escape);
    }
}

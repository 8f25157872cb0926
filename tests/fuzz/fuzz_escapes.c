// The input is a log. Its lines and their texts are those that the grammar, as regexes, gives.
#include "fuzz.h"
#include "match/line.h"
#include "tests/unit/plain_regex.h"

// CSI, OSC, and the rest; each may be broken off.
static const char ESCAPE_REGEX[] = "\\e(?:\\[[ -?]*[@-~]?|\\][^\\a\\e]*\\a?|[ -/]*[0-~]?)";

static size_t expected_body(struct text input) {
    size_t body = 0;
    while (body < input.length && input.bytes[body] != '\n' && input.bytes[body] != '\r') {
        body++;
    }
    return body;
}

static size_t expected_ending(struct text after_body) {
    if (after_body.length == 0) {
        return 0;
    }
    return text_starts_with(after_body, "\r\n") ? 2 : 1;
}

static void expect_text(struct text body, struct buffer *expected) {
    static pcre2_code *escape;
    if (escape == NULL) {
        escape = plain_regex_compile(ESCAPE_REGEX, false);
    }
    size_t length = body.length + 1;
    buffer_reserve(expected, length);
    const int removed =
        pcre2_substitute(escape, (PCRE2_SPTR)body.bytes, body.length, 0, PCRE2_SUBSTITUTE_GLOBAL,
                         NULL, NULL, (PCRE2_SPTR) "", 0, (PCRE2_UCHAR *)expected->bytes, &length);
    require(removed >= 0, "PCRE2 removes the escapes");
    while (length > 0 && expected->bytes[length - 1] == '\0') {
        length--;
    }
    expected->length = length;
}

static void check_positions(struct line line, struct text text) {
    size_t earliest = 0;
    for (size_t offset = 0; offset < text.length; offset++) {
        const size_t position = line_position_of(line, offset);
        require(position >= earliest && position < line.body, "positions rise within the line");
        require(line.bytes.bytes[position] == text.bytes[offset], "a position holds its character");
        earliest = position + 1;
    }
}

// Releasing an unfinished line early relies on this.
static void check_starts(struct line line, struct text text) {
    struct buffer scratch = {0};
    for (size_t length = 0; length < line.body; length++) {
        const struct text start =
            line_text(line_first(text_slice(line.bytes, 0, length)), &scratch);
        require(start.length <= text.length &&
                    texts_equal(start, text_slice(text, 0, start.length)),
                "the text of a line's start is the start of its text");
    }
    buffer_free(&scratch);
}

static void check_text(struct line line) {
    struct buffer scratch = {0};
    struct buffer expected = {0};
    const struct text text = line_text(line, &scratch);
    expect_text(text_slice(line.bytes, 0, line.body), &expected);
    require(texts_equal(text, buffer_text(&expected)), "the text lacks just escapes and padding");
    check_positions(line, text);
    check_starts(line, text);
    buffer_free(&scratch);
    buffer_free(&expected);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct text rest = {(const char *)data, size};
    while (rest.length > 0) {
        const struct line line = line_first(rest);
        require(line.body == expected_body(rest), "a line stops at the first CR or LF");
        require(line.bytes.length == line.body + expected_ending(text_from(rest, line.body)),
                "a line has one ending");
        check_text(line);
        rest = text_from(rest, line.bytes.length);
    }
    return 0;
}

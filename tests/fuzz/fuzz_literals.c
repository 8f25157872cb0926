// The input is a regex on one line, and then lines. What is read off the regex holds for every
// line that PCRE2 says it matches, and the prefilter lets that line through.
#include "fuzz.h"
#include "match/literals.h"
#include "match/prefilter.h"
#include "tests/unit/plain_regex.h"

static bool starts_with(struct text line, const struct literal *literal) {
    return literal->length <= line.length && literal_agrees(literal, line.bytes, literal->length);
}

static bool meets(struct text line, const struct need *need) {
    for (size_t choice = 0; choice < need->count; choice++) {
        for (size_t at = 0; at < line.length; at++) {
            if (starts_with(text_from(line, at), &need->choices[choice])) {
                return true;
            }
        }
    }
    return false;
}

static void check_match(const struct literals *literals, struct prefilter *filter,
                        struct text line) {
    require(starts_with(line, &literals->prefix), "a matching line starts with the prefix");
    for (size_t i = 0; i < literals->count; i++) {
        require(meets(line, &literals->needs[i]), "a matching line meets every need");
    }
    struct candidates candidates;
    size_t rule = 0;
    prefilter_search(filter, line, &candidates);
    require(prefilter_next(filter, &candidates, &rule), "a matching rule is a candidate");
}

// Random lines seldom match. What is left of the pattern without one stretch often does.
static void shorten(struct text pattern, size_t from, size_t to, struct buffer *line) {
    buffer_clear(line);
    buffer_append(line, text_slice(pattern, 0, from));
    buffer_append(line, text_from(pattern, to < pattern.length ? to : pattern.length));
}

static void check_pattern(const char *pattern, bool literal, struct text lines) {
    struct regex_error error;
    struct regex *regex = regex_compile(pattern, literal, &error);
    if (regex == NULL) {
        return;
    }
    pcre2_code *reference = plain_regex_compile(pattern, literal);
    struct prefilter *filter = prefilter_create(&regex, 1);
    struct literals literals;
    literals_extract(pattern, literal, &literals);

    struct buffer shortened = {0};
    while (lines.length > 0) {
        const struct text line = take_line(&lines);
        if (plain_regex_match(reference, line) == REGEX_MATCH) {
            check_match(&literals, filter, line);
        }
        const size_t from = (lines.length + line.length) % (strlen(pattern) + 1);
        shorten(text_of(pattern), from, from + line.length, &shortened);
        if (plain_regex_match(reference, buffer_text(&shortened)) == REGEX_MATCH) {
            check_match(&literals, filter, buffer_text(&shortened));
        }
    }
    buffer_free(&shortened);
    prefilter_free(filter);
    pcre2_code_free(reference);
    regex_free(regex);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct text input = {(const char *)data, size};
    const struct text first_line = take_line(&input);
    char *pattern = strndup(first_line.bytes, first_line.length);
    require(pattern != NULL, "there is memory");
    check_pattern(pattern, false, input);
    check_pattern(pattern, true, input);
    free(pattern);
    return 0;
}

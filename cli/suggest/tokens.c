#include "cli/suggest/tokens.h"

#include <ctype.h>

// A size or a duration. "<1 s" and "1300 bytes (1.3 KB)" are each one measure, as they alternate
// with plainer ones.
#define UNIT                                                                                       \
    "(?i:[kmgt]i?b|b|bytes?|(?:n|u|µ|m)?s|[mu]?secs?|(?:milli|micro)?seconds?|mins?|minutes?|"    \
    "hours?)"
#define AMOUNT "\\d+(?:\\.\\d+)* ?" UNIT "(?![\\w\\x80-\\xff=-])"
static const char MEASURE[] = "^<?" AMOUNT "(?: \\(" AMOUNT "\\))?";

// A name is letters and digits, joined by marks: "10.0.0.1:80", "rack-4", "well-known". A colon
// joins only what could be a port, a line number or a part of an address, and a comma only digits.
#define PART "[\\w\\x80-\\xff]++"
#define JOINING_COLON "::?(?:-(?=\\d))?(?=[A-Za-z_]*\\d|[A-Fa-f]{1,4}\\b)"
#define NAME PART "(?:(?:[.+@]|[-~#]++|" JOINING_COLON "|(?<=\\d),(?=\\d))" PART ")*+"
// From its first slash on, more marks join the names of a path or a URL.
#define FROM_SLASH "(?=/)(?:(?::(?=/))?[/.~+@%?&=-]++" NAME ")++/?"

static const char WORD_OR_VALUE[] =
    "^(?:(?:[-+]|::)(?=\\d))?" NAME "(?:(?::(?=//))?" FROM_SLASH ")?" // "-7", "::1", "http://a/b"
    "|^(?:\\.\\.?|~)?" FROM_SLASH;                                    // "/usr/lib", "../a"

// The first that matches gives a value's form. What matches none is a word, such as "and/or".
static const struct {
    enum form form;
    const char *pattern;
} FORMS[] = {
    {FORM_NUMBER, "^(?=.*\\d)(?:[\\d.,:/+-]|(?<=\\d)[TZe])++$"},
    {FORM_POINTER, "^0x\\w+$"},
    {FORM_HEX, "^(?=.*\\d|.{8})[\\da-fA-F:+-]+$"},
    {FORM_PATH, "^[/.~]|/.*[/.]|\\..*/|\\.(?:[a-z]\\w{0,3}|local|internal|"
                "jsonl|parquet|pickle|safetensors|sqlite|tflite)$"},
    {FORM_ID, "\\d"},
};

static bool is_in_name(char byte) {
    return isalnum((unsigned char)byte) || byte == '_' || (unsigned char)byte >= 0x80;
}

// In "size:12" and "job.status:0", the colon ends a key. In "db.local:80" it joins a port.
static struct text cut_after_key(struct text text) {
    const char *colon = memchr(text.bytes, ':', text.length);
    if (colon == NULL || colon == text.bytes || colon[1] == '/') {
        return text;
    }
    const struct text key = {text.bytes, (size_t)(colon - text.bytes)};
    const enum meaning meaning = meaning_of_ending(key);
    const bool is_key =
        meaning == MEANS_STATUS || meaning == MEANS_STATE || !matches("[\\d.]|^[a-fA-F]+$", key);
    return is_key ? key : text;
}

static void set_word(struct token *token, struct text word) {
    token->length = (uint16_t)word.length;
    token->meaning = meaning_of(word);
    const bool is_date = token->meaning == MEANS_CALENDAR && isupper((unsigned char)word.bytes[0]);
    token->form = is_date ? FORM_CALENDAR : FORM_WORD;
}

// This and the next two read the token that starts `rest`. They return false if it is of another
// kind. Most tokens are plain words, which need no regex.
static bool read_plain_word(struct text rest, struct token *token) {
    size_t length = 0;
    bool is_hex = true;
    for (; length < rest.length && isalpha((unsigned char)rest.bytes[length]); length++) {
        is_hex &= isxdigit((unsigned char)rest.bytes[length]) != 0;
    }
    if (is_hex || (length < rest.length && rest.bytes[length] != ' ')) {
        return false;
    }
    set_word(token, text_slice(rest, 0, length));
    return true;
}

static bool read_measure(struct text rest, struct token *token) {
    token->form = FORM_MEASURE;
    token->length = (uint16_t)first_match(MEASURE, rest).length;
    return token->length > 0;
}

static bool read_word_or_value(struct text rest, struct token *token) {
    const struct text text = cut_after_key(first_match(WORD_OR_VALUE, rest));
    if (text.length == 0) {
        return false;
    }
    for (size_t i = 0; i < sizeof FORMS / sizeof *FORMS; i++) {
        if (matches(FORMS[i].pattern, text)) {
            token->form = FORMS[i].form;
            token->length = (uint16_t)text.length;
            return true;
        }
    }
    set_word(token, text);
    return true;
}

static void read_token(struct text line, struct token *token) {
    const struct text rest = text_from(line, token->start);
    // Right after a word, a minus is no sign and a slash starts no path.
    const bool is_mark =
        token->start > 0 && is_in_name(rest.bytes[-1]) && !is_in_name(rest.bytes[0]);
    if (!is_mark && (read_plain_word(rest, token) || read_measure(rest, token) ||
                     read_word_or_value(rest, token))) {
        return;
    }
    token->form = FORM_MARK;
    token->length = 1;
    while (token->length < rest.length && rest.bytes[token->length] == rest.bytes[0] &&
           !is_one_of(rest.bytes[0], "\"'()[]{}")) {
        token->length++;
    }
}

size_t tokens_of(struct text line, struct text level_marker, struct token tokens[MAX_TOKENS]) {
    const bool is_cut = line.length > TOKENS_MAX_BYTES;
    const size_t kept = is_cut ? TOKENS_MAX_BYTES : line.length;
    const size_t level = level_marker.length > 0 ? (size_t)(level_marker.bytes - line.bytes) : kept;
    for (size_t count = 0, at = 0;; count++) {
        struct token *token = &tokens[count];
        const size_t before = at;
        while (at < kept && isblank((unsigned char)line.bytes[at])) {
            at++;
        }
        *token = (struct token){.start = (uint16_t)at, .gap = (uint16_t)(at - before)};
        if (at == line.length && !is_cut) {
            token->form = FORM_END;
            return count + 1;
        }
        if (at == level) {
            token->label = LABEL_LEVEL;
            token->length = (uint16_t)level_marker.length;
        } else if (at < kept) {
            // No token reaches into the level.
            read_token(text_slice(line, 0, at < level && level < kept ? level : kept), token);
        }
        at += token->length;
        // A token that reaches the cut may go on beyond it.
        if ((is_cut && at >= kept) || count == MAX_TOKENS - 1) {
            *token = (struct token){.start = (uint16_t)before, .form = FORM_REST};
            return count + 1;
        }
    }
}

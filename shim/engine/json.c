#include "engine/json.h"

enum {
    MAX_DEPTH = 256
};

static const char SPACE[] = " \t\r\n";
static const char DIGITS[] = "0123456789";

// How many bytes at the start belong to one character, and whether they complete it. A broken
// sequence is as long as its longest valid start, as Unicode recommends.
static size_t measure_character(struct text text, bool *valid) {
    const unsigned char *bytes = (const unsigned char *)text.bytes;
    const unsigned char lead = bytes[0];
    if (lead < 0xC2 || lead > 0xF4) {
        *valid = false;
        return 1;
    }
    const size_t wanted = lead < 0xE0 ? 2 : (lead < 0xF0 ? 3 : 4);
    // The second byte rules out overlong forms, surrogates, and what lies beyond U+10FFFF.
    unsigned char lowest = lead == 0xE0 ? 0xA0 : (lead == 0xF0 ? 0x90 : 0x80);
    unsigned char highest = lead == 0xED ? 0x9F : (lead == 0xF4 ? 0x8F : 0xBF);
    size_t length = 1;
    while (length < wanted && length < text.length && bytes[length] >= lowest &&
           bytes[length] <= highest) {
        length++;
        lowest = 0x80;
        highest = 0xBF;
    }
    *valid = length == wanted;
    return length;
}

static void append_escape(struct buffer *out, unsigned char byte) {
    static const char NAMED[] = "\"\\\n\r\t";
    static const char NAMES[] = "\"\\nrt";
    static const char HEX[] = "0123456789abcdef";
    const char *named = memchr(NAMED, byte, sizeof NAMED - 1);
    if (named != NULL) {
        buffer_append_byte(out, '\\');
        buffer_append_byte(out, NAMES[named - NAMED]);
    } else {
        buffer_append_string(out, "\\u00");
        buffer_append_byte(out, HEX[byte / 16]);
        buffer_append_byte(out, HEX[byte % 16]);
    }
}

void json_append_escaped(struct buffer *out, struct text text) {
    size_t plain_from = 0;
    size_t at = 0;
    while (at < text.length) {
        const unsigned char byte = (unsigned char)text.bytes[at];
        bool plain = byte >= ' ' && byte != '"' && byte != '\\';
        const size_t length = byte < 0x80 ? 1 : measure_character(text_from(text, at), &plain);
        if (!plain) {
            buffer_append(out, text_slice(text, plain_from, at));
            if (byte < 0x80) {
                append_escape(out, byte);
            } else {
                buffer_append_string(out, "\xEF\xBF\xBD");
            }
            plain_from = at + length;
        }
        at += length;
    }
    buffer_append(out, text_from(text, plain_from));
}

// Each of the functions that follow moves `rest` past what it names, and is false if that is not
// next.

static bool skip_one_of(struct text *rest, const char *set) {
    const bool found = rest->length > 0 && *rest->bytes != '\0' && strchr(set, *rest->bytes);
    *rest = text_from(*rest, found ? 1 : 0);
    return found;
}

static bool skip_all_of(struct text *rest, const char *set) {
    const size_t before = rest->length;
    while (skip_one_of(rest, set)) {
    }
    return rest->length < before;
}

static bool skip_word(struct text *rest, const char *word) {
    const bool found = text_starts_with(*rest, word);
    *rest = text_from(*rest, found ? strlen(word) : 0);
    return found;
}

// White space may come first.
static bool skip_mark(struct text *rest, char mark) {
    while (rest->length > 0 && *rest->bytes != mark) {
        if (!skip_one_of(rest, SPACE)) {
            return false;
        }
    }
    const bool found = rest->length > 0;
    *rest = text_from(*rest, found ? 1 : 0);
    return found;
}

static bool skip_escape(struct text *rest) {
    if (!skip_one_of(rest, "u")) {
        return skip_one_of(rest, "\"\\/bfnrt");
    }
    int digits = 0;
    while (digits < 4 && skip_one_of(rest, "0123456789abcdefABCDEF")) {
        digits++;
    }
    return digits == 4;
}

static bool skip_string(struct text *rest) {
    bool valid = skip_mark(rest, '"');
    while (valid && rest->length > 0 && *rest->bytes != '"') {
        const unsigned char byte = (unsigned char)*rest->bytes;
        *rest = text_from(*rest, byte < 0x80 ? 1 : measure_character(*rest, &valid));
        valid = valid && byte >= ' ' && (byte != '\\' || skip_escape(rest));
    }
    return valid && skip_mark(rest, '"');
}

static bool skip_number(struct text *rest) {
    skip_one_of(rest, "-");
    if (!skip_one_of(rest, "0") && !skip_all_of(rest, DIGITS)) {
        return false;
    }
    if (skip_one_of(rest, ".") && !skip_all_of(rest, DIGITS)) {
        return false;
    }
    if (!skip_one_of(rest, "eE")) {
        return true;
    }
    skip_one_of(rest, "+-");
    return skip_all_of(rest, DIGITS);
}

// A value that is neither an object nor an array.
static bool skip_scalar(struct text *rest) {
    skip_all_of(rest, SPACE);
    if (text_starts_with(*rest, "\"")) {
        return skip_string(rest);
    }
    return skip_word(rest, "true") || skip_word(rest, "false") || skip_word(rest, "null") ||
           skip_number(rest);
}

// It does not recurse, as the application's stack may be small.
bool json_is_object(struct text text) {
    char closers[MAX_DEPTH] = {'}'};
    size_t depth = 1;
    bool is_first = true; // no item has followed the latest opening bracket
    if (!skip_mark(&text, '{')) {
        return false;
    }
    while (depth > 0) {
        const char closer = closers[depth - 1];
        if (skip_mark(&text, closer)) {
            depth--;
            is_first = false;
            continue;
        }
        if ((!is_first && !skip_mark(&text, ',')) ||
            (closer == '}' && !(skip_string(&text) && skip_mark(&text, ':')))) {
            return false;
        }
        const bool opens_object = skip_mark(&text, '{');
        is_first = opens_object || skip_mark(&text, '[');
        if (is_first ? depth == MAX_DEPTH : !skip_scalar(&text)) {
            return false;
        }
        if (is_first) {
            closers[depth++] = opens_object ? '}' : ']';
        }
    }
    skip_all_of(&text, SPACE);
    return text.length == 0;
}

#include "cli/printable.h"

#include "base/utf8.h"
#include "loader/advice.h"

#include <ctype.h>

enum {
    MAX_LINE_BYTES = 240
};

// The locale is not asked, as a static program in a bare container has none.
size_t printable_length(struct text text) {
    static const uint32_t SMALLEST_CODE[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    const unsigned char lead = (unsigned char)text.bytes[0];
    if (lead < 0xC0) {
        return isprint(lead) ? 1 : 0;
    }
    const size_t length = lead < 0xE0 ? 2 : (lead < 0xF0 ? 3 : 4);
    uint32_t code = lead & 0xFFU >> length;
    for (size_t i = 1; i < length; i++) {
        if (i == text.length || !utf8_continues(text.bytes[i])) {
            return 0;
        }
        code = code << 6 | ((unsigned char)text.bytes[i] & 0x3F);
    }
    const bool is_surrogate = code >= 0xD800 && code <= 0xDFFF;
    const bool is_valid = code >= SMALLEST_CODE[length] && code <= 0x10FFFF && !is_surrogate;
    return is_valid && !is_invisible_character(code) ? length : 0;
}

static size_t printable_span(struct text text) {
    size_t at = 0;
    while (at < text.length) {
        const size_t length = text.bytes[at] == '\t' ? 1 : printable_length(text_from(text, at));
        if (length == 0) {
            break;
        }
        at += length;
    }
    return at;
}

bool printable_throughout(struct text text) {
    return printable_span(text) == text.length;
}

void printable_write(FILE *file, struct text text) {
    while (text.length > 0) {
        size_t length = printable_span(text);
        if (length > 0) {
            fwrite(text.bytes, 1, length, file);
        } else {
            fprintf(file, "\\x%02x", (unsigned char)text.bytes[length++]);
        }
        text = text_from(text, length);
    }
}

void printable_write_line(FILE *file, struct text text) {
    printable_write(file, utf8_cut(text, MAX_LINE_BYTES));
    fputs(text.length > MAX_LINE_BYTES ? "...\n" : "\n", file);
}

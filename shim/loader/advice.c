#include "loader/advice.h"

#include "base/utf8.h"

static const struct invisible {
    uint32_t first;
    uint32_t last;
    const char *name;
} INVISIBLES[] = {
    // The first that fits gives the name. Tabs, line ends and escapes are typed on purpose.
    {0x01, 0x08, "a control character"},
    {0x0B, 0x0B, "a vertical tab"},
    {0x0E, 0x1A, "a control character"},
    {0x1C, 0x1F, "a control character"},
    {0x7F, 0x9F, "a control character"},
    {0xA0, 0xA0, "a no-break space"},
    {0xAD, 0xAD, "a soft hyphen"},
    {0x034F, 0x034F, "a combining grapheme joiner"},
    {0x061C, 0x061C, "a mark of writing direction"},
    {0x115F, 0x1160, "a Hangul filler"},
    {0x1680, 0x1680, "an Ogham space"},
    {0x180E, 0x180E, "a Mongolian vowel separator"},
    {0x2002, 0x2002, "an en space"},
    {0x2003, 0x2003, "an em space"},
    {0x2007, 0x2007, "a figure space"},
    {0x2009, 0x2009, "a thin space"},
    {0x200A, 0x200A, "a hair space"},
    {0x2000, 0x2008, "a typographic space"},
    {0x200B, 0x200B, "a zero-width space"},
    {0x200C, 0x200C, "a zero-width non-joiner"},
    {0x200D, 0x200D, "a zero-width joiner"},
    {0x200E, 0x200E, "a left-to-right mark"},
    {0x200F, 0x200F, "a right-to-left mark"},
    {0x2028, 0x2028, "a line separator"},
    {0x2029, 0x2029, "a paragraph separator"},
    {0x202A, 0x202E, "a mark of writing direction"},
    {0x202F, 0x202F, "a narrow no-break space"},
    {0x205F, 0x205F, "a mathematical space"},
    {0x2060, 0x2060, "a word joiner"},
    {0x2061, 0x2064, "an invisible operator"},
    {0x2066, 0x206F, "a mark of writing direction"},
    {0x2800, 0x2800, "a blank Braille pattern"},
    {0x3000, 0x3000, "an ideographic space"},
    {0x3164, 0x3164, "a Hangul filler"},
    {0xFEFF, 0xFEFF, "a byte order mark"},
    {0xE0000, 0xE007F, "a tag character"},
};

// A byte that is not part of a UTF-8 sequence stands for itself, as in Latin-1.
static struct text first_character(const char *string, uint32_t *code) {
    const unsigned char lead = (unsigned char)string[0];
    const size_t length = lead < 0xC2 ? 1 : (lead < 0xE0 ? 2 : (lead < 0xF0 ? 3 : 4));
    *code = length == 1 ? lead : lead & 0x7FU >> length;
    for (size_t i = 1; i < length; i++) {
        if (!utf8_continues(string[i])) {
            *code = lead;
            return (struct text){string, 1};
        }
        *code = *code << 6 | ((unsigned char)string[i] & 0x3F);
    }
    return (struct text){string, length};
}

static const char *name_of_invisible(uint32_t code) {
    for (size_t i = 0; i < sizeof INVISIBLES / sizeof *INVISIBLES; i++) {
        if (code >= INVISIBLES[i].first && code <= INVISIBLES[i].last) {
            return INVISIBLES[i].name;
        }
    }
    return NULL;
}

bool is_invisible_character(uint32_t code) {
    return name_of_invisible(code) != NULL;
}

static const char *name_if_invisible(struct text character, uint32_t code) {
    const bool is_windows_1252 = character.length == 1 && code >= 0x80 && code < 0xA0;
    return is_windows_1252 ? NULL : name_of_invisible(code);
}

// A string may be continued on the lines after its key.
static unsigned line_holding(struct loading *loading, unsigned line, struct text wanted) {
    enum {
        MAX_LINES = 100
    };
    for (unsigned later = line; line != 0 && later < line + MAX_LINES; later++) {
        const struct text text = loading_source_line(loading, later);
        const char *quote = memchr(text.bytes, '"', text.length);
        if (quote != NULL && memmem(quote, text.length - (size_t)(quote - text.bytes), wanted.bytes,
                                    wanted.length) != NULL) {
            return later;
        }
    }
    return line;
}

void warn_of_invisible_characters(struct loading *loading, unsigned line, const char *key,
                                  const char *pattern) {
    const char *last_named = NULL;
    for (const char *at = pattern; loading->request->load_warn != NULL && *at != '\0';) {
        uint32_t code = 0;
        const struct text character = first_character(at, &code);
        const char *name = name_if_invisible(character, code);
        if (name != NULL && name != last_named) {
            load_warn(
                loading, line_holding(loading, line, character),
                "%s contains %s (U+%04X), which cannot be seen and matches only itself; retype "
                "that part, or write its bytes as \\xNN in a regex if you mean it",
                key, name, code);
            last_named = name;
        }
        at += character.length;
    }
}

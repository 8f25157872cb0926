// The text is scanned before libconfig gets it. That makes it read the same on every libconfig
// version, and catches the errors that libconfig would ignore, crash on, or only call a syntax
// error. Lines keep their numbers.
#include "loader/syntax.h"

// libconfig compares each key of a group with all before it.
enum {
    MAX_KEYS = 200,
    MAX_DIGITS = 9
};

struct bracket {
    char opener;
    unsigned line;
    unsigned keys;
};

struct scanner {
    struct loading *loading;
    struct text rest;
    struct buffer prepared; // the text for libconfig
    unsigned line;
    unsigned first_long_string; // the line where a string first ran over a line end, or 0
    char last_token;            // its first character
    size_t last_comma;          // its place in the prepared text
    size_t depth;
    struct bracket open[MAX_NESTING + 1]; // the first stands for the file itself
};

static const char OPENERS[] = "({[";
static const char CLOSERS[] = ")}]";

static bool is_one_of(char byte, const char *set) {
    return byte != '\0' && strchr(set, byte) != NULL;
}

static bool is_digit(char byte) {
    return byte >= '0' && byte <= '9';
}

static bool is_word_character(char byte) {
    const int lower = byte | 0x20;
    return (lower >= 'a' && lower <= 'z') || is_digit(byte) || is_one_of(byte, "_-+.*");
}

static void skip(struct scanner *scanner, size_t count) {
    scanner->rest = text_from(scanner->rest, count);
}

static void copy(struct scanner *scanner, size_t count) {
    buffer_append(&scanner->prepared, text_slice(scanner->rest, 0, count));
    skip(scanner, count);
}

static void copy_newline(struct scanner *scanner) {
    copy(scanner, 1);
    scanner->line++;
}

static bool starts_with_curly_quote(struct text text) {
    const bool utf8 = text_starts_with(text, "\xE2\x80") && text.length > 2 &&
                      is_one_of(text.bytes[2], "\x98\x99\x9C\x9D\x9E");
    return utf8 || (text.length > 0 && is_one_of(text.bytes[0], "\x91\x92\x93\x94"));
}

static bool fail_on_open_string(struct loading *loading, unsigned line) {
    return load_fail(loading, line,
                     "a string is not closed; end it with a straight \" (not a curly quote), "
                     "and write \\\" for a quote inside it");
}

// After a missing quote, strings and the text between them change places. So a string that ran
// over a line end is the likely cause of whatever goes wrong later.
static bool refuse(const struct scanner *scanner, unsigned line, const char *message) {
    if (scanner->first_long_string != 0) {
        return fail_on_open_string(scanner->loading, scanner->first_long_string);
    }
    return load_fail(scanner->loading, line, "%s", message);
}

static bool scan_block_comment(struct scanner *scanner) {
    const unsigned first_line = scanner->line;
    skip(scanner, 2);
    while (!text_starts_with(scanner->rest, "*/")) {
        if (scanner->rest.length == 0) {
            return refuse(scanner, first_line, "a comment is not closed; end it with */");
        }
        if (scanner->rest.bytes[0] == '\n') {
            copy_newline(scanner);
        } else {
            skip(scanner, 1);
        }
    }
    skip(scanner, 2);
    buffer_append_byte(&scanner->prepared, ' ');
    return true;
}

static void scan_line_comment(struct scanner *scanner) {
    while (scanner->rest.length > 0 && !is_one_of(scanner->rest.bytes[0], "\r\n")) {
        skip(scanner, 1);
    }
}

static size_t plain_length(struct text text) {
    size_t length = 0;
    while (length < text.length && text.bytes[length] != '"' && text.bytes[length] != '\\' &&
           text.bytes[length] != '\n' && text.bytes[length] != '\r') {
        length++;
    }
    return length;
}

static bool scan_string(struct scanner *scanner) {
    const unsigned first_line = scanner->line;
    copy(scanner, 1);
    while (scanner->rest.length > 0 && scanner->rest.bytes[0] != '"') {
        const struct text rest = scanner->rest;
        if (rest.bytes[0] == '\\' && rest.length > 1 && is_one_of(rest.bytes[1], "\\\"tnrf")) {
            copy(scanner, 2);
        } else if (rest.bytes[0] == '\\') {
            buffer_append_byte(&scanner->prepared, '\\');
            copy(scanner, 1);
        } else if (rest.bytes[0] == '\n') {
            scanner->first_long_string = scanner->first_long_string ?: first_line;
            copy_newline(scanner);
        } else if (rest.bytes[0] == '\r') {
            skip(scanner, 1);
        } else {
            copy(scanner, plain_length(rest));
        }
    }
    if (scanner->rest.length == 0) {
        return fail_on_open_string(scanner->loading, scanner->first_long_string ?: first_line);
    }
    copy(scanner, 1);
    return true;
}

// libconfig 1.5 wraps a number that does not fit an int.
static bool is_too_large(struct text word) {
    const bool hex = text_starts_with(word, "0x") || text_starts_with(word, "0X");
    size_t digits = is_one_of(word.bytes[0], "+-") ? 1 : 0;
    const size_t sign = digits;
    while (digits < word.length && is_digit(word.bytes[digits])) {
        digits++;
    }
    return (hex ? word.length : digits - sign) > MAX_DIGITS;
}

static bool is_bare_value(const struct scanner *scanner, struct text word) {
    static const char *const BOOLEANS[] = {"true", "false", NULL};
    char start[8] = "";
    memcpy(start, word.bytes, word.length < sizeof start ? word.length : sizeof start - 1);
    const bool is_value = is_one_of(scanner->last_token, "=:") ||
                          is_one_of(scanner->open[scanner->depth].opener, "([");
    return is_value && !is_digit(word.bytes[0]) && !is_one_of(word.bytes[0], "+-.") &&
           find_word(start, BOOLEANS) < 0;
}

static bool scan_word(struct scanner *scanner) {
    struct text word = {scanner->rest.bytes, 0};
    while (word.length < scanner->rest.length && is_word_character(word.bytes[word.length])) {
        word.length++;
    }
    if (is_too_large(word)) {
        return refuse(scanner, scanner->line, "a number is too large; use at most 9 digits");
    }
    if (is_bare_value(scanner, word)) {
        return refuse(scanner, scanner->line,
                      scanner->open[scanner->depth].opener == '('
                          ? "a list contains rules in braces, or strings in quotes; "
                            "write rules = ( { ... }, { ... } );"
                          : "a value has no quotes; put text in double quotes, as in "
                            "action = \"drop\"; true and false need none");
    }
    copy(scanner, word.length);
    return true;
}

static bool scan_opener(struct scanner *scanner, char opener) {
    if (scanner->depth == MAX_NESTING) {
        return refuse(scanner, scanner->line, "more than 32 levels of nesting; flatten it");
    }
    if (opener == '{' && scanner->last_token == '}') {
        return refuse(scanner, scanner->line, "a comma is missing; put one between rules");
    }
    if (opener == '{' && scanner->open[scanner->depth].opener == '[') {
        return refuse(scanner, scanner->open[scanner->depth].line,
                      "rules go in round brackets; write rules = ( { ... } );");
    }
    scanner->open[++scanner->depth] = (struct bracket){opener, scanner->line, 0};
    copy(scanner, 1);
    return true;
}

static bool fail_on_open_bracket(const struct scanner *scanner) {
    const struct bracket *open = &scanner->open[scanner->depth];
    char message[] = "a ? is not closed; add the missing ?";
    message[2] = open->opener;
    message[sizeof message - 2] = CLOSERS[strchr(OPENERS, open->opener) - OPENERS];
    return refuse(scanner, open->line, message);
}

static bool scan_closer(struct scanner *scanner, char closer) {
    if (scanner->depth == 0) {
        return refuse(scanner, scanner->line, "a bracket closes nothing; remove it");
    }
    if (scanner->open[scanner->depth].opener != OPENERS[strchr(CLOSERS, closer) - CLOSERS]) {
        return fail_on_open_bracket(scanner);
    }
    // libconfig 1.5 refuses a comma after the last item.
    if (scanner->last_token == ',' && !scanner->prepared.failed) {
        scanner->prepared.bytes[scanner->last_comma] = ' ';
    }
    scanner->depth--;
    copy(scanner, 1);
    return true;
}

static const char *describe_stray(struct text rest) {
    if (starts_with_curly_quote(rest)) {
        return "a curly quote; use the straight double quote \"";
    }
    if (text_starts_with(rest, "@include")) {
        return "@include is not supported; use { include = \"FILE\"; } as a rule, or list several "
               "files in QUIET_CONFIG";
    }
    if (rest.bytes[0] == '\'') {
        return "a single quote; strings take double quotes";
    }
    if ((unsigned char)rest.bytes[0] >= 0x80) {
        return "a character outside a string is not ASCII, and may be invisible; retype the line";
    }
    return "a stray character outside a string; remove it, or put the text in double quotes";
}

static bool scan_token(struct scanner *scanner) {
    const char first = scanner->rest.bytes[0];
    if (first == '"') {
        return scan_string(scanner);
    }
    if (is_word_character(first)) {
        return scan_word(scanner);
    }
    if (is_one_of(first, OPENERS)) {
        return scan_opener(scanner, first);
    }
    if (is_one_of(first, CLOSERS)) {
        return scan_closer(scanner, first);
    }
    if (!is_one_of(first, "=:,;")) {
        return refuse(scanner, scanner->line, describe_stray(scanner->rest));
    }
    if (is_one_of(first, "=:") && ++scanner->open[scanner->depth].keys > MAX_KEYS) {
        return refuse(scanner, scanner->line, "too many keys in one place; remove unknown ones");
    }
    scanner->last_comma = scanner->prepared.length;
    copy(scanner, 1);
    return true;
}

// Web pages and word processors leave no-break spaces; joined files leave byte order marks.
static size_t blank_length(struct text rest) {
    if (rest.bytes[0] == ' ' || rest.bytes[0] == '\t' || rest.bytes[0] == '\r' ||
        rest.bytes[0] == '\f') {
        return 1;
    }
    if (text_starts_with(rest, "\xC2\xA0")) {
        return 2;
    }
    return text_starts_with(rest, "\xEF\xBB\xBF") ? 3 : 0;
}

static bool scan_next(struct scanner *scanner) {
    const struct text rest = scanner->rest;
    const size_t blank = blank_length(rest);
    if (blank > 0) {
        skip(scanner, blank);
        buffer_append_byte(&scanner->prepared, ' ');
    } else if (rest.bytes[0] == '\n') {
        copy_newline(scanner);
    } else if (rest.bytes[0] == '#' || text_starts_with(rest, "//")) {
        scan_line_comment(scanner);
    } else if (text_starts_with(rest, "/*")) {
        return scan_block_comment(scanner);
    } else if (scan_token(scanner)) {
        scanner->last_token = rest.bytes[0];
    } else {
        return false;
    }
    return true;
}

static bool scan_all(struct scanner *scanner) {
    if (text_contains(scanner->rest, '\0')) {
        return refuse(scanner, 1, "the file contains NUL bytes, as UTF-16 does; save it as UTF-8");
    }
    buffer_reserve(&scanner->prepared, scanner->rest.length + 2);
    while (scanner->rest.length > 0) {
        if (!scan_next(scanner)) {
            return false;
        }
    }
    if (scanner->depth > 0) {
        return fail_on_open_bracket(scanner);
    }
    buffer_append_byte(&scanner->prepared, '\0');
    return check_memory(scanner->loading, !scanner->prepared.failed);
}

static bool parse(const struct scanner *scanner, config_t *config) {
    const enum parse_result result = libconfig_parse(config, scanner->prepared.bytes);
    if (result != PARSE_REFUSED) {
        return check_memory(scanner->loading, result == PARSED);
    }
    const unsigned line = (unsigned)config_error_line(config);
    const char *error = config_error_text(config) ?: "error";
    if (scanner->first_long_string != 0 && scanner->first_long_string <= line) {
        return fail_on_open_string(scanner->loading, scanner->first_long_string);
    }
    if (strstr(error, "duplicate") != NULL) {
        return load_fail(scanner->loading, line,
                         "a duplicate key; keep one of the two, and put all rules in one list");
    }
    return load_fail(scanner->loading, line,
                     "%s; write a setting as key = value; and rules as "
                     "rules = ( { match = \"...\"; action = \"drop\"; }, { ... } );",
                     error);
}

bool parse_source(struct loading *loading, config_t *config) {
    struct scanner scanner = {loading, loading->source.text, .line = 1};
    const bool is_parsed = scan_all(&scanner) && parse(&scanner, config);
    buffer_free(&scanner.prepared);
    return is_parsed;
}

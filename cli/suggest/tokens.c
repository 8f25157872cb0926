#include "cli/suggest/tokens.h"

#include <ctype.h>

enum {
    SHORTEST_HASH = 8,
    LONGEST_EXTENSION = 4,
    LONGEST_ADDRESS_PART = 4,
};

struct scan {
    struct text line;
    size_t at;
    size_t parts_until; // up to here, joined parts are tokens of their own
};

// Letters and digits, joined by marks: "10.0.0.1:80", "rack-4", "/usr/lib", "well-known".
struct compound {
    size_t end;
    size_t last_part; // where it starts
    size_t slashes;
    size_t dots;
    bool has_digit;
    bool has_letter;
    bool has_non_hex;
};

// Returns 0 outside the line. That includes index -1, which wraps around.
static unsigned char byte_at(const struct scan *scan, size_t at) {
    return at < scan->line.length ? (unsigned char)scan->line.bytes[at] : 0;
}

static bool is_at(const struct scan *scan, size_t at, const char *set) {
    return is_one_of((char)byte_at(scan, at), set);
}

static bool is_in_part(unsigned char byte) {
    return isalnum(byte) || byte == '_' || byte >= 0x80;
}

static size_t end_of_part(const struct scan *scan, size_t at) {
    while (is_in_part(byte_at(scan, at))) {
        at++;
    }
    return at;
}

static bool is_numeric_part(const struct scan *scan, size_t at) {
    const size_t end = end_of_part(scan, at);
    bool is_hex = end > at && end - at <= LONGEST_ADDRESS_PART;
    for (; at < end; at++) {
        if (isdigit(byte_at(scan, at))) {
            return true;
        }
        is_hex &= isxdigit(byte_at(scan, at)) != 0;
    }
    return is_hex;
}

static size_t end_of_path_marks(const struct scan *scan, size_t at) {
    size_t end = at;
    while (is_at(scan, end, "/.-~+@%?&=")) {
        end++;
    }
    if (is_in_part(byte_at(scan, end))) {
        return end;
    }
    while (end > at && byte_at(scan, end - 1) != '/') {
        end--;
    }
    return end;
}

// "job.status:0" is no host and port.
static bool ends_with_status_key(const struct scan *scan, const struct compound *compound) {
    if (!islower(byte_at(scan, compound->end - 1))) {
        return false;
    }
    const enum meaning meaning =
        meaning_of_ending(text_slice(scan->line, compound->last_part, compound->end));
    return meaning == MEANS_STATUS || meaning == MEANS_STATE;
}

// Returns where the compound's next part starts, or its present end if it has no further part.
static size_t end_of_joint(const struct scan *scan, const struct compound *compound) {
    const size_t at = compound->end;
    const unsigned char mark = byte_at(scan, at);
    if (mark == ':' && byte_at(scan, at + 1) == '/') {
        const bool goes_on = compound->slashes > 0 || byte_at(scan, at + 2) == '/';
        return goes_on ? end_of_path_marks(scan, at + 1) : at;
    }
    if (mark == '/' || (compound->slashes > 0 && mark != ':' && mark != ',')) {
        return end_of_path_marks(scan, at);
    }
    const bool is_doubled = byte_at(scan, at + 1) == mark && is_at(scan, at, ":~#-");
    const bool is_tripled = is_doubled && mark == '-' && byte_at(scan, at + 2) == mark;
    size_t next = at + 1 + is_doubled + is_tripled;
    bool joins = false;
    if (mark == ':') {
        next += byte_at(scan, next) == '-' && isdigit(byte_at(scan, next + 1));
        joins = (compound->has_digit || compound->dots > 0 || !compound->has_non_hex) &&
                is_numeric_part(scan, next) && !ends_with_status_key(scan, compound);
    } else if (mark == ',') {
        joins = isdigit(byte_at(scan, at - 1)) && isdigit(byte_at(scan, next));
    } else if (is_at(scan, at, ".-+@~#")) {
        joins = is_in_part(byte_at(scan, next)) && (compound->has_digit || !is_doubled);
    }
    return joins ? next : at;
}

static void add_part(const struct scan *scan, struct compound *compound) {
    compound->last_part = compound->end;
    for (; is_in_part(byte_at(scan, compound->end)); compound->end++) {
        const unsigned char byte = byte_at(scan, compound->end);
        compound->has_digit |= isdigit(byte) != 0;
        compound->has_letter |= !isdigit(byte);
        compound->has_non_hex |= !isxdigit(byte);
    }
}

static struct compound compound_at(const struct scan *scan, size_t first_part) {
    struct compound compound = {.end = scan->at};
    for (size_t next = first_part;;) {
        for (; compound.end < next; compound.end++) {
            compound.slashes += byte_at(scan, compound.end) == '/';
            compound.dots += byte_at(scan, compound.end) == '.';
        }
        add_part(scan, &compound);
        next = scan->at < scan->parts_until ? compound.end : end_of_joint(scan, &compound);
        if (next == compound.end) {
            return compound;
        }
    }
}

// A number may have an exponent, and a time its T and Z.
static bool is_number(struct text text) {
    const bool is_time = memchr(text.bytes, ':', text.length) != NULL;
    const bool has_fraction = memchr(text.bytes, '.', text.length) != NULL;
    for (size_t i = 0; i < text.length; i++) {
        const char byte = text.bytes[i];
        const bool follows_digit = i > 0 && isdigit((unsigned char)text.bytes[i - 1]);
        const bool is_letter_of_number = is_one_of(byte, is_time ? "TZ" : has_fraction ? "e" : "");
        if (!isdigit((unsigned char)byte) && !is_one_of(byte, ".,:/+-") &&
            !(follows_digit && is_letter_of_number)) {
            return false;
        }
    }
    return true;
}

static bool ends_like_file_or_host(const struct scan *scan, const struct compound *compound) {
    const struct text ending = text_slice(scan->line, compound->last_part, compound->end);
    return byte_at(scan, compound->last_part - 1) == '.' &&
           islower(byte_at(scan, compound->last_part)) &&
           (ending.length <= LONGEST_EXTENSION || text_equals(ending, "local") ||
            text_equals(ending, "internal"));
}

static enum form form_of(const struct scan *scan, const struct compound *compound) {
    const struct text text = text_slice(scan->line, scan->at, compound->end);
    if (compound->has_digit && is_number(text)) {
        return FORM_NUMBER;
    }
    if (text_starts_with(text, "0x") && compound->last_part == scan->at && text.length > 2) {
        return FORM_POINTER;
    }
    if (!compound->has_non_hex && compound->dots + compound->slashes == 0 &&
        (compound->has_digit || text.length >= SHORTEST_HASH)) {
        return FORM_HEX;
    }
    // "and/or" and "MB/s" are no paths.
    const bool is_rooted = is_at(scan, scan->at, "/.~");
    const bool has_parts = compound->slashes > 1 || (compound->slashes > 0 && compound->dots > 0);
    if (is_rooted || has_parts || ends_like_file_or_host(scan, compound)) {
        return FORM_PATH;
    }
    return compound->has_digit ? FORM_ID : FORM_WORD;
}

// Returns the end of the size or duration that starts at `at`, or 0 if none does.
static size_t end_of_measure(const struct scan *scan, size_t at, enum meaning *unit) {
    if (!isdigit(byte_at(scan, at))) {
        return 0;
    }
    while (isdigit(byte_at(scan, at)) ||
           (byte_at(scan, at) == '.' && isdigit(byte_at(scan, at + 1)))) {
        at++;
    }
    at += byte_at(scan, at) == ' ';
    const size_t end = end_of_part(scan, at);
    if (end == at || isdigit(byte_at(scan, at)) || is_at(scan, end, "-=")) {
        return 0;
    }
    *unit = meaning_of(text_slice(scan->line, at, end));
    return *unit == MEANS_SIZE_UNIT || *unit == MEANS_TIME_UNIT ? end : 0;
}

// "<1 s" and "1300 bytes (1.3 KB)" are each one measure, as they alternate with plainer ones.
static bool take_measure(struct scan *scan, struct token *token) {
    enum meaning unit = MEANS_NOTHING;
    size_t end = end_of_measure(scan, scan->at + (byte_at(scan, scan->at) == '<'), &unit);
    if (end == 0) {
        return false;
    }
    token->form = FORM_MEASURE;
    token->meaning = unit;
    if (byte_at(scan, end) == ' ' && byte_at(scan, end + 1) == '(') {
        const size_t again = end_of_measure(scan, end + 2, &unit);
        end = again != 0 && unit == token->meaning && byte_at(scan, again) == ')' ? again + 1 : end;
    }
    scan->at = end;
    return true;
}

// Skips a sign, or the marks that start a path or an IPv6 address.
static size_t start_of_first_part(const struct scan *scan) {
    const size_t at = scan->at;
    if (is_in_part(byte_at(scan, at)) || is_in_part(byte_at(scan, at - 1)) ||
        at < scan->parts_until) {
        return at;
    }
    if (is_at(scan, at, "-+") && isdigit(byte_at(scan, at + 1))) {
        return at + 1;
    }
    if (is_at(scan, at, ":") && is_at(scan, at + 1, ":") && isdigit(byte_at(scan, at + 2))) {
        return at + 2;
    }
    const struct text rest = text_from(scan->line, at);
    const bool is_path = text_starts_with(rest, "/") || text_starts_with(rest, "./") ||
                         text_starts_with(rest, "../") || text_starts_with(rest, "~/");
    return is_path ? end_of_path_marks(scan, at) : at;
}

static bool take_compound(struct scan *scan, struct token *token) {
    const size_t first_part = start_of_first_part(scan);
    if (!is_in_part(byte_at(scan, first_part))) {
        return false;
    }
    const struct compound compound = compound_at(scan, first_part);
    token->form = form_of(scan, &compound);
    if (token->form == FORM_WORD && compound.slashes > 0) {
        scan->parts_until = compound.end;
        return take_compound(scan, token);
    }
    if (token->form == FORM_WORD) {
        token->meaning = meaning_of(text_slice(scan->line, scan->at, compound.end));
        const bool is_date = token->meaning == MEANS_CALENDAR && isupper(byte_at(scan, scan->at));
        token->form = is_date ? FORM_CALENDAR : FORM_WORD;
    }
    scan->at = compound.end;
    return true;
}

static void take_mark(struct scan *scan, struct token *token) {
    const unsigned char mark = byte_at(scan, scan->at);
    const bool is_alone =
        is_at(scan, scan->at + 1, " ]") && (scan->at == 0 || is_at(scan, scan->at - 1, " ["));
    token->form = mark == '-' && is_alone ? FORM_DASH : FORM_MARK;
    const bool may_run_on = !is_at(scan, scan->at, "\"'()[]{}");
    do {
        scan->at++;
    } while (may_run_on && scan->at < scan->line.length && byte_at(scan, scan->at) == mark);
}

static void take_token(struct scan *scan, struct token *token, size_t index) {
    const bool is_in_empty_brackets =
        byte_at(scan, scan->at) == ')' && byte_at(scan, scan->at - 1) == '(';
    if (is_in_empty_brackets && index > 0 && token[-1].form != FORM_EMPTY) {
        token->form = FORM_EMPTY;
    } else if (!take_measure(scan, token) && !take_compound(scan, token)) {
        take_mark(scan, token);
    }
}

size_t tokens_of(struct text line, struct text level_marker, struct token tokens[MAX_TOKENS]) {
    const bool is_cut = line.length > TOKENS_MAX_BYTES;
    const struct text kept = text_slice(line, 0, is_cut ? TOKENS_MAX_BYTES : line.length);
    const size_t level_start =
        level_marker.length > 0 ? (size_t)(level_marker.bytes - line.bytes) : SIZE_MAX;
    // The scan first ends at the level, so that no earlier token reaches into it.
    struct scan scan = {.line =
                            level_start < kept.length ? text_slice(kept, 0, level_start) : kept};
    for (size_t count = 0;; count++) {
        struct token *token = &tokens[count];
        const size_t before = scan.at;
        while (isblank(byte_at(&scan, scan.at))) {
            scan.at++;
        }
        *token = (struct token){.start = (uint16_t)scan.at, .gap = (uint16_t)(scan.at - before)};
        if (scan.at == line.length && !is_cut) {
            token->form = FORM_END;
            return count + 1;
        }
        if (scan.at == level_start) {
            token->label = LABEL_LEVEL;
            scan.at += level_marker.length;
            scan.line = kept;
        } else if (scan.at < kept.length) {
            take_token(&scan, token, count);
        }
        // A token that reaches the cut may go on beyond it.
        if ((is_cut && scan.at >= kept.length) || count == MAX_TOKENS - 1) {
            *token = (struct token){.start = (uint16_t)before, .form = FORM_REST};
            return count + 1;
        }
        token->length = (uint16_t)(scan.at - token->start);
    }
}

bool is_source_file(struct text value) {
    static const char *const EXTENSIONS[] = {".c",   ".cc", ".cpp", ".cxx", ".h",
                                             ".hpp", ".py", ".rs",  ".go",  ".js"};
    const char *dot = memrchr(value.bytes, '.', value.length);
    if (dot == NULL) {
        return false;
    }
    const char *end = value.bytes + value.length;
    end = memchr(dot, ':', (size_t)(end - dot)) ?: end;
    for (size_t i = 0; i < sizeof EXTENSIONS / sizeof *EXTENSIONS; i++) {
        if (text_equals((struct text){dot, (size_t)(end - dot)}, EXTENSIONS[i])) {
            return true;
        }
    }
    return false;
}

#include "match/regex_outline.h"

#include <string.h>

// Within these, no pattern reaches PCRE2's limit of 64 KB of compiled code.
enum {
    LONGEST_PATTERN = 500,
    MAX_DEPTH = 8,
    MAX_COUNT_DIGITS = 3,
};

struct reader {
    const char *at;
    int depth;
    uint32_t group_count;
    bool in_doubt;
};

// What holds for every branch of some alternatives.
struct branches {
    bool are_anchored;
    bool need_text;
};

static struct branches read_branches(struct reader *reader);

static bool skip(struct reader *reader, char expected) {
    const bool found = *reader->at == expected;
    reader->at += found;
    return found;
}

static bool is_digit(char byte) {
    return byte >= '0' && byte <= '9';
}

static bool is_alphanumeric(char byte) {
    return is_digit(byte) || ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z');
}

// Only those that stand for one byte.
static void read_escape(struct reader *reader) {
    const char byte = *reader->at;
    if (byte == '\0' || (is_alphanumeric(byte) && strchr("dDsSwWt", byte) == NULL)) {
        reader->in_doubt = true;
    } else {
        reader->at++;
    }
}

static void read_class_member(struct reader *reader) {
    const char first = *reader->at;
    if (first == '\0' || first == '[') {
        reader->in_doubt = true;
        return;
    }
    reader->at++;
    if (first == '\\') {
        read_escape(reader);
    }
    if (reader->at[0] == '-' && reader->at[1] != ']') {
        const char last = reader->at[1];
        if (is_alphanumeric(first) && is_alphanumeric(last) && first <= last) {
            reader->at += 2;
        } else {
            reader->in_doubt = true;
        }
    }
}

static void read_class(struct reader *reader) {
    // PCRE2 refuses what looks like [:alpha:] outside a class.
    reader->in_doubt |= *reader->at == ':' || *reader->at == '.' || *reader->at == '=';
    skip(reader, '^');
    do {
        read_class_member(reader);
    } while (!reader->in_doubt && !skip(reader, ']'));
}

static unsigned read_count(struct reader *reader) {
    unsigned count = 0;
    reader->in_doubt |= !is_digit(*reader->at);
    for (int digits = 0; digits < MAX_COUNT_DIGITS && is_digit(*reader->at); digits++) {
        count = count * 10 + (unsigned)(*reader->at++ - '0');
    }
    return count;
}

// Returns the least number of times. A counted group is compiled once for each, so it may not fit.
static unsigned read_repetition(struct reader *reader, bool is_group) {
    unsigned min = 1;
    if (skip(reader, '?') || skip(reader, '*')) {
        min = 0;
    } else if (skip(reader, '{')) {
        min = read_count(reader);
        const bool has_max = skip(reader, ',') && *reader->at != '}';
        const unsigned max = has_max ? read_count(reader) : min;
        reader->in_doubt |= is_group || max == 0 || max < min || !skip(reader, '}');
    } else if (!skip(reader, '+')) {
        return min;
    }
    skip(reader, '?');
    return min;
}

static bool read_group(struct reader *reader) {
    if (!skip(reader, '?')) {
        reader->group_count++;
    } else if (!skip(reader, ':')) {
        reader->in_doubt = true;
    }
    reader->in_doubt |= ++reader->depth > MAX_DEPTH;
    const bool needs_text = read_branches(reader).need_text;
    reader->depth--;
    reader->in_doubt |= !skip(reader, ')');
    return read_repetition(reader, true) > 0 && needs_text;
}

// True if it takes at least one byte.
static bool read_item(struct reader *reader) {
    switch (*reader->at++) {
    case '(':
        return read_group(reader);
    case '$':
        return false;
    case '\\':
        if (skip(reader, 'b')) {
            return false;
        }
        read_escape(reader);
        break;
    case '[':
        read_class(reader);
        break;
    case '^':
    case '?':
    case '*':
    case '+':
    case '{':
        reader->in_doubt = true;
        return false;
    default:
        break;
    }
    return read_repetition(reader, false) > 0;
}

static struct branches read_branches(struct reader *reader) {
    struct branches all = {true, true};
    do {
        all.are_anchored &= reader->depth == 0 && skip(reader, '^');
        bool needs_text = false;
        while (!reader->in_doubt && *reader->at != '\0' && *reader->at != '|' &&
               *reader->at != ')') {
            needs_text |= read_item(reader);
        }
        all.need_text &= needs_text;
    } while (!reader->in_doubt && skip(reader, '|'));
    return all;
}

bool regex_outline_read(const char *pattern, bool literal, struct regex_outline *outline) {
    if (strlen(pattern) > LONGEST_PATTERN) {
        return false;
    }
    if (literal) {
        *outline = (struct regex_outline){.needs_text = true};
        return *pattern != '\0';
    }
    struct reader reader = {.at = strncmp(pattern, "(?i)", 4) == 0 ? pattern + 4 : pattern};
    const struct branches branches = read_branches(&reader);
    *outline = (struct regex_outline){.could_be_anchored = branches.are_anchored,
                                      .needs_text = branches.need_text,
                                      .group_count = reader.group_count};
    return !reader.in_doubt && *reader.at == '\0';
}

// From the backslash. NULL for what quotes or takes in further characters.
static const char *after_escape(const char *at) {
    return at[1] == 'Q' || at[1] == 'E' || at[1] == 'c' || at[1] == '\0' ? NULL : at + 2;
}

// From the bracket. NULL if it holds another.
static const char *after_class(const char *at) {
    at += at[1] == '^' ? 2 : 1;
    at += *at == ']';
    while (at != NULL && *at != ']') {
        if (*at == '[' || *at == '\0') {
            return NULL;
        }
        at = *at == '\\' ? after_escape(at) : at + 1;
    }
    return at != NULL ? at + 1 : NULL;
}

// From the bracket. NULL for a name, a verb, or anything else that is unusual.
static const char *after_opening(const char *at, uint32_t *group_count) {
    if (at[1] != '?') {
        (*group_count)++;
        return at[1] != '*' ? at + 1 : NULL;
    }
    const char *kind = at + 2 + (at[2] == 'i' || at[2] == '<');
    return *kind == ':' || *kind == '=' || *kind == '!' || *kind == ')' ? kind + 1 : NULL;
}

static bool count_groups(const char *at, uint32_t *group_count) {
    while (at != NULL && *at != '\0') {
        if (*at == '\\') {
            at = after_escape(at);
        } else if (*at == '[') {
            at = after_class(at);
        } else {
            at = *at == '(' ? after_opening(at, group_count) : at + 1;
        }
    }
    return at != NULL;
}

static bool only_opens_plain_groups(const char *pattern) {
    const char *at = strchr(pattern, '(');
    while (at != NULL && at[1] == '?' && at[2] == ':') {
        at = strchr(at + 1, '(');
    }
    return at == NULL;
}

bool regex_outline_trusted(const char *pattern, bool literal, struct regex_outline *outline) {
    const bool starts_with_text = is_alphanumeric(pattern[0]) && pattern[1] != '{';
    *outline = (struct regex_outline){.could_be_anchored = !literal && !starts_with_text};
    return literal || only_opens_plain_groups(pattern) ||
           count_groups(pattern, &outline->group_count);
}

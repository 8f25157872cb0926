#include "match/literals.h"

#include <string.h>

enum {
    MAX_DEPTH = 6,
    SHORTEST_USEFUL = 2,
    // Within these, no pattern reaches PCRE2's limit of 64 KB of compiled code.
    MAX_CERTAIN_LENGTH = 500,
    MAX_CERTAIN_COUNT = 999,
};
// What reading an atom gives, other than a byte.
enum {
    SOME_BYTE = -1,
    ASSERTION = -2, // such as \b, which takes no text
};

enum repetition {
    ONCE,
    AT_LEAST_ONCE,
    MAYBE_NEVER
};

struct reader {
    const char *at;
    int depth;
    uint32_t group_count;
    bool is_anchored; // every branch at the top level starts with ^
    bool uncertain;   // met syntax that it can read, but that only PCRE2 can check
    bool lost;        // met syntax that it does not know
};

// The literal that is growing, in one branch of the pattern.
struct run {
    struct literal literal;
    bool starts_line;
};

static const char LETTERS[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
static const bool IS_SYNTAX[UINT8_MAX + 1] = {
    ['\0'] = true, ['\\'] = true, ['^'] = true, ['$'] = true, ['.'] = true,
    ['['] = true,  ['|'] = true,  ['('] = true, [')'] = true, ['?'] = true,
    ['*'] = true,  ['+'] = true,  ['{'] = true,
};

static bool read_alternatives(struct reader *reader, struct literals *found);

static bool is_one_of(char byte, const char *set) {
    return byte != '\0' && strchr(set, byte) != NULL;
}

static bool is_digit(char byte) {
    return byte >= '0' && byte <= '9';
}

static bool is_alphanumeric(char byte) {
    return is_digit(byte) || ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z');
}

static inline bool skip(struct reader *reader, const char *expected) {
    const char *at = reader->at;
    for (; *expected != '\0'; expected++, at++) {
        if (*at != *expected) {
            return false;
        }
    }
    reader->at = at;
    return true;
}

static size_t shortest_choice(const struct need *need) {
    size_t shortest = LITERAL_MAX_BYTES;
    for (size_t i = 0; i < need->count; i++) {
        if (need->choices[i].length < shortest) {
            shortest = need->choices[i].length;
        }
    }
    return shortest;
}

static void copy_need(struct need *to, const struct need *from) {
    to->count = from->count;
    for (size_t i = 0; i < from->count; i++) {
        to->choices[i] = from->choices[i];
    }
}

// When there are too many, the longest are kept.
static void add_need(struct literals *found, const struct need *need) {
    if (found->count < MAX_NEEDS) {
        copy_need(&found->needs[found->count++], need);
        return;
    }
    struct need *weakest = &found->needs[0];
    for (size_t i = 1; i < MAX_NEEDS; i++) {
        if (shortest_choice(&found->needs[i]) < shortest_choice(weakest)) {
            weakest = &found->needs[i];
        }
    }
    if (shortest_choice(need) > shortest_choice(weakest)) {
        copy_need(weakest, need);
    }
}

static void end_run(struct run *run, struct literals *found) {
    if (run->starts_line) {
        found->prefix = run->literal;
    }
    if (run->literal.length >= SHORTEST_USEFUL) {
        struct need need;
        need.count = 1;
        need.choices[0] = run->literal;
        add_need(found, &need);
    }
    *run = (struct run){0};
}

static void extend_run(struct run *run, char byte, struct literals *found) {
    if (run->literal.length == LITERAL_MAX_BYTES) {
        end_run(run, found);
    }
    run->literal.bytes[run->literal.length++] = (char)(byte | LITERAL_FOLD);
}

// Most of a pattern is plain text. Its last character is left, as a quantifier may follow it.
static bool read_plain_text(struct reader *reader, struct run *run) {
    const unsigned char *at = (const unsigned char *)reader->at;
    size_t length = run->literal.length;
    for (; length < LITERAL_MAX_BYTES && !IS_SYNTAX[at[0]] && !IS_SYNTAX[at[1]]; at++) {
        run->literal.bytes[length++] = (char)(*at | LITERAL_FOLD);
    }
    const bool has_read = length > run->literal.length;
    run->literal.length = (uint8_t)length;
    reader->at = (const char *)at;
    return has_read;
}

static int read_escape(struct reader *reader) {
    const char byte = *reader->at;
    if (byte == '\0') {
        reader->lost = true;
        return SOME_BYTE;
    }
    reader->at++;
    if (!is_alphanumeric(byte)) {
        return (unsigned char)byte;
    }
    if (is_one_of(byte, "dDwWsStb")) {
        return byte == 'b' ? ASSERTION : SOME_BYTE;
    }
    reader->uncertain = true;
    if (byte == 'x' && strspn(reader->at, "0123456789abcdefABCDEF") >= 2) {
        reader->at += 2;
    } else if (!is_one_of(byte, "hHvVBAzZRnrfea")) {
        reader->lost = true;
    }
    return SOME_BYTE;
}

static void skip_class_member(struct reader *reader) {
    const char first = *reader->at;
    if (skip(reader, "\\")) {
        read_escape(reader);
    } else if (skip(reader, "[:")) {
        skip(reader, "^");
        reader->at += strspn(reader->at, LETTERS);
        reader->lost |= !skip(reader, ":]");
        reader->uncertain = true;
    } else if (first == '\0' || skip(reader, "[.") || skip(reader, "[=")) {
        reader->lost = true;
    } else {
        reader->at++;
    }
    if (reader->at[0] == '-' && reader->at[1] != ']') {
        const char last = reader->at[1];
        const bool is_plain_range =
            is_alphanumeric(first) && is_alphanumeric(last) && first <= last;
        reader->at += is_plain_range ? 2 : 0;
        reader->uncertain |= !is_plain_range;
    }
}

// A ']' that comes first is a member.
static void skip_class(struct reader *reader) {
    if (is_one_of(*reader->at, ".=:") || skip(reader, "[:<:]") || skip(reader, "[:>:]")) {
        reader->lost = true;
    }
    skip(reader, "^");
    do {
        skip_class_member(reader);
    } while (!reader->lost && !skip(reader, "]"));
}

// PCRE2 versions disagree on "{,3}" and "{ 3 }", so a count starts with a digit.
static unsigned read_count(struct reader *reader) {
    reader->lost |= !is_digit(*reader->at);
    unsigned count = 0;
    for (; is_digit(*reader->at); reader->at++) {
        count = count <= MAX_CERTAIN_COUNT ? count * 10 + (unsigned)(*reader->at - '0') : count;
    }
    return count;
}

static enum repetition read_counted_repetition(struct reader *reader) {
    const unsigned min = read_count(reader);
    const unsigned max = skip(reader, ",") && *reader->at != '}' ? read_count(reader) : min;
    reader->lost |= !skip(reader, "}");
    reader->uncertain |= max == 0 || max < min || max > MAX_CERTAIN_COUNT;
    return min == 0 ? MAYBE_NEVER : AT_LEAST_ONCE;
}

static enum repetition read_repetition(struct reader *reader) {
    enum repetition repetition = ONCE;
    if (skip(reader, "?") || skip(reader, "*")) {
        repetition = MAYBE_NEVER;
    } else if (skip(reader, "+")) {
        repetition = AT_LEAST_ONCE;
    } else if (reader->at[0] == '{' && is_one_of(reader->at[1], "0123456789, \t")) {
        reader->at++;
        repetition = read_counted_repetition(reader);
    }
    if (repetition != ONCE && !skip(reader, "?")) {
        skip(reader, "+");
    }
    return repetition;
}

// Reads what follows "(". False for a group whose text is not part of the match.
static bool read_group_opening(struct reader *reader) {
    if (*reader->at != '?') {
        reader->group_count++;
        reader->lost |= *reader->at == '*';
        return true;
    }
    if (skip(reader, "?:")) {
        return true;
    }
    reader->uncertain = true;
    if (skip(reader, "?=") || skip(reader, "?!") || skip(reader, "?<=") || skip(reader, "?<!")) {
        return false;
    }
    if (skip(reader, "?<") || skip(reader, "?P<")) {
        while (is_alphanumeric(*reader->at) || *reader->at == '_') {
            reader->at++;
        }
        reader->lost |= !skip(reader, ">");
    } else {
        reader->at += 1 + strspn(reader->at + 1, "is-");
        reader->lost |= !skip(reader, ":") && !skip(reader, ">") && *reader->at != ')';
    }
    return true;
}

// True if the group takes at least one byte. So for a branch, and for all alternatives, below.
static bool read_group(struct reader *reader, struct literals *found) {
    const bool is_matched = read_group_opening(reader);
    if (reader->lost || reader->depth == MAX_DEPTH) {
        reader->lost = true;
        return false;
    }
    struct literals inner;
    reader->depth++;
    const bool needs_text = read_alternatives(reader, &inner);
    reader->depth--;
    reader->lost |= !skip(reader, ")");
    // PCRE2 compiles a counted group once for each time, so it may not fit.
    reader->uncertain |= *reader->at == '{';
    if (read_repetition(reader) == MAYBE_NEVER || !is_matched) {
        return false;
    }
    for (size_t i = 0; i < inner.count; i++) {
        add_need(found, &inner.needs[i]);
    }
    return needs_text;
}

static int read_atom(struct reader *reader) {
    const char byte = *reader->at++;
    switch (byte) {
    case '\\':
        return read_escape(reader);
    case '[':
        skip_class(reader);
        return SOME_BYTE;
    case '.':
        return SOME_BYTE;
    case '^':
        reader->uncertain = true;
        return ASSERTION;
    case '$':
        return ASSERTION;
    case '{':
        reader->uncertain = true;
        return byte;
    case '?':
    case '*':
    case '+':
        reader->lost = true;
        return SOME_BYTE;
    default:
        return (unsigned char)byte;
    }
}

static bool read_branch(struct reader *reader, struct literals *found) {
    found->prefix.length = 0;
    found->count = 0;
    skip(reader, "(?i)");
    struct run run = {.starts_line = skip(reader, "^")};
    reader->is_anchored &= run.starts_line || reader->depth > 0;
    reader->uncertain |= run.starts_line && reader->depth > 0;
    bool needs_text = false;
    while (!reader->lost && *reader->at != '\0' && *reader->at != '|' && *reader->at != ')') {
        if (skip(reader, "(")) {
            end_run(&run, found);
            needs_text |= read_group(reader, found);
            continue;
        }
        needs_text |= read_plain_text(reader, &run);
        const int atom = read_atom(reader);
        const enum repetition repetition = read_repetition(reader);
        needs_text |= atom != ASSERTION && repetition != MAYBE_NEVER;
        reader->uncertain |= atom == ASSERTION && repetition != ONCE;
        if (atom >= 0 && repetition != MAYBE_NEVER) {
            extend_run(&run, (char)atom, found);
        }
        if (atom < 0 || repetition != ONCE) {
            end_run(&run, found);
        }
    }
    end_run(&run, found);
    return needs_text;
}

// Adds the branch's strongest need to `either`. False if the branch could match without it.
static bool add_choices(struct need *either, const struct literals *branch) {
    const struct need *best = NULL;
    for (size_t i = 0; i < branch->count; i++) {
        const struct need *need = &branch->needs[i];
        const bool fits = either->count + need->count <= NEED_MAX_CHOICES;
        if (fits && (best == NULL || shortest_choice(need) > shortest_choice(best))) {
            best = need;
        }
    }
    if (best == NULL) {
        return false;
    }
    memcpy(either->choices + either->count, best->choices, best->count * sizeof(struct literal));
    either->count += best->count;
    return true;
}

static bool read_alternatives(struct reader *reader, struct literals *found) {
    bool needs_text = read_branch(reader, found);
    if (*reader->at != '|') {
        return needs_text;
    }
    struct need either;
    either.count = 0;
    bool every_branch_has_one = add_choices(&either, found);
    while (!reader->lost && skip(reader, "|")) {
        needs_text &= read_branch(reader, found);
        every_branch_has_one = every_branch_has_one && add_choices(&either, found);
    }
    found->prefix.length = 0;
    found->count = 0;
    if (every_branch_has_one) {
        add_need(found, &either);
    }
    return needs_text;
}

struct regex_outline literals_extract(const char *pattern, bool literal, struct literals *found) {
    found->prefix.length = 0;
    found->count = 0;
    struct reader reader = {.at = pattern, .is_anchored = !literal};
    bool needs_text = *pattern != '\0';
    if (literal) {
        struct run run = {0};
        for (; *reader.at != '\0'; reader.at++) {
            extend_run(&run, *reader.at, found);
        }
        end_run(&run, found);
    } else {
        needs_text = read_alternatives(&reader, found);
    }
    if (reader.lost || *reader.at != '\0') {
        found->prefix.length = 0;
        found->count = 0;
        return (struct regex_outline){0};
    }
    return (struct regex_outline){
        .is_certain = !reader.uncertain && reader.at - pattern <= MAX_CERTAIN_LENGTH,
        .is_anchored = reader.is_anchored,
        .needs_text = needs_text,
        .group_count = reader.group_count,
    };
}

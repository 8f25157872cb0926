// A line is read as a header followed by a sentence. The header is made of fields, such as a time,
// a source file or a library's name, with punctuation between them. A marker is one of these:
//
//   a word that is set off     [warn]   ERROR   libpng error:   Error in <TFile>   ValueError:
//   a letter in a known place  W0301 10:00:00   [E::hts_open]   E/Camera:   10:00:00 E text
//   a field of a record        level=warn   "severity":"ERROR"   "level":50
//   a syslog priority          <3>   %3|
//
// An error that is missed may be hidden, while a false one only leaves noise. So the doubtful forms
// count for errors, and not for the verbose levels.
#include "engine/level.h"

#include <limits.h>
#include <syslog.h>

enum {
    MAX_HEADER_BYTES = 512,
    MAX_RECORD_BYTES = 4096, // a JSON record may have its message before its level
    MAX_HEADER_WORDS = 4,    // more in a row are a sentence, unless they start with a capital
    MAX_NAME_WORDS = 2,      // before a marker that has no punctuation, as in "node1 UCX WARN text"
};

// Where a level's word is a marker. Each of the last two includes the one above it.
enum usage {
    GLIB_ONLY,   // "Gtk-Message: text"
    AS_LABEL,    // "[FAILED] text" and "FAILED: text"
    SET_OFF,     // in capitals, in brackets, or as a field of its own
    AFTER_NAME,  // "libva info: text"
    BEFORE_TEXT, // "Error opening file"
};

struct level_word {
    char text[13];
    uint8_t shortest; // it may be cut to this length, as in "ERR" and "ERRO"
    uint8_t level;
    uint8_t usage;
};

// By first letter, so that most words of a line are compared with none. No row may be full.
static const struct level_word WORDS[26][8] = {
    ['a' - 'a'] = {{"alert", 5, LEVEL_ERROR, SET_OFF},
                   {"abort", 5, LEVEL_ERROR, SET_OFF},
                   {"assert", 6, LEVEL_ERROR, SET_OFF},
                   {"assertion", 9, LEVEL_ERROR, BEFORE_TEXT}},
    ['b' - 'a'] = {{"bug", 3, LEVEL_ERROR, SET_OFF}},
    ['c' - 'a'] = {{"critical", 4, LEVEL_ERROR, AFTER_NAME}},
    ['d' - 'a'] = {{"debug", 4, LEVEL_DEBUG, AFTER_NAME},
                   {"dbg", 3, LEVEL_DEBUG, SET_OFF},
                   {"dbug", 4, LEVEL_DEBUG, SET_OFF}},
    ['e' - 'a'] = {{"error", 3, LEVEL_ERROR, BEFORE_TEXT},
                   {"eror", 4, LEVEL_ERROR, SET_OFF},
                   {"exception", 9, LEVEL_ERROR, BEFORE_TEXT},
                   {"emergency", 5, LEVEL_ERROR, SET_OFF}},
    ['f' - 'a'] = {{"fatal", 4, LEVEL_ERROR, BEFORE_TEXT},
                   {"fatl", 4, LEVEL_ERROR, SET_OFF},
                   {"ftl", 3, LEVEL_ERROR, SET_OFF},
                   {"fail", 4, LEVEL_ERROR, SET_OFF},
                   {"failed", 6, LEVEL_ERROR, AS_LABEL},
                   {"failure", 7, LEVEL_ERROR, AS_LABEL}},
    ['i' - 'a'] = {{"information", 3, LEVEL_INFO, AFTER_NAME}},
    ['m' - 'a'] = {{"message", 7, LEVEL_INFO, GLIB_ONLY}},
    ['n' - 'a'] = {{"notice", 6, LEVEL_INFO, SET_OFF}, {"note", 4, LEVEL_INFO, SET_OFF}},
    ['p' - 'a'] = {{"panic", 4, LEVEL_ERROR, AFTER_NAME},
                   {"panicked", 8, LEVEL_ERROR, BEFORE_TEXT}},
    ['s' - 'a'] = {{"severe", 6, LEVEL_ERROR, SET_OFF}},
    ['t' - 'a'] = {{"trace", 5, LEVEL_TRACE, SET_OFF},
                   {"trce", 3, LEVEL_TRACE, SET_OFF},
                   {"traceback", 9, LEVEL_ERROR, BEFORE_TEXT},
                   {"terminate", 9, LEVEL_ERROR, BEFORE_TEXT}},
    ['v' - 'a'] = {{"verbose", 7, LEVEL_TRACE, SET_OFF}, {"vrb", 3, LEVEL_TRACE, SET_OFF}},
    ['w' - 'a'] = {{"warning", 4, LEVEL_WARN, BEFORE_TEXT}, {"wrn", 3, LEVEL_WARN, SET_OFF}},
};

static const char *const LEVEL_KEYS[] = {
    "level",     "lvl",    "severity", "levelname", "level_name",    "loglevel",     "log_level",
    "log.level", "@level", "@l",       "priority",  "severity_text", "severitytext", NULL};

// A level's word is part of the sentence after one of SENTENCE_WORDS, or before one of
// COMPOUND_NOUNS.
static const char *const SENTENCE_WORDS[] = {"no", "zero", "without", "to",  "is",    "the", "of",
                                             "on", "for",  "or",      "and", "level", NULL};
static const char *const COMPOUND_NOUNS[] = {
    "rate",       "rates",    "count",    "counts",    "estimate",  "estimates",
    "bound",      "bounds",   "norm",     "tolerance", "threshold", "margin",
    "correction", "handler",  "handling", "checking",  "reporting", "function",
    "term",       "bars",     "level",    "log",       "summary",   "errors",
    "messages",   "recovery", "table",    "codes",     NULL};

// Before "error", these make a marker that needs no colon.
static const char *const ERROR_KINDS[] = {"critical", "internal",      "syntax", "parse",
                                          "runtime",  "unrecoverable", NULL};

static const char *const PREPOSITIONS[] = {"after", "at", "for", "in", "on", "over", NULL};

// A token is a run of letters, digits and underscores. A word is a token that starts with a letter.
struct scan {
    struct text line;
    size_t start; // of the current token
    size_t end;
    unsigned words;  // in a row before the token, with only spaces between them
    bool after_time; // a time came earlier, and no word between spaces since
};

// Bytes. <ctype.h> is not used, as it depends on the application's locale.

static bool is_digit(char byte) {
    return byte >= '0' && byte <= '9';
}

static bool is_upper(char byte) {
    return byte >= 'A' && byte <= 'Z';
}

static char to_lower(char byte) {
    return (char)(byte | ('a' - 'A'));
}

static bool is_letter(char byte) {
    return to_lower(byte) >= 'a' && to_lower(byte) <= 'z';
}

enum byte_kind {
    PUNCTUATION = 0,
    LOWER = 1,
    UPPER = 2,
    DIGIT = 4,
    UNDERSCORE = 8,
};

static unsigned kind_of(char byte) {
    static const uint8_t KINDS[256] = {
        ['0' ... '9'] = DIGIT, ['A' ... 'Z'] = UPPER, ['a' ... 'z'] = LOWER, ['_'] = UNDERSCORE};
    return KINDS[(unsigned char)byte];
}

static bool is_in_token(char byte) {
    return kind_of(byte) != PUNCTUATION;
}

static bool is_one_of(char byte, const char *set) {
    while (*set != '\0' && *set != byte) {
        set++;
    }
    return *set != '\0';
}

// 0 outside the line. An index before its start has wrapped around, and is outside too.
static char at(const struct scan *scan, size_t index) {
    return (char)(index < scan->line.length ? scan->line.bytes[index] : '\0');
}

static size_t skip(const struct scan *scan, size_t index, bool (*belongs)(char)) {
    while (index < scan->line.length && belongs(scan->line.bytes[index])) {
        index++;
    }
    return index;
}

static bool is_space(char byte) {
    return byte == ' ';
}

// In `shape`, 9 stands for any digit.
static bool has_shape(const struct scan *scan, size_t index, const char *shape) {
    for (; *shape != '\0'; shape++, index++) {
        if (*shape == '9' ? !is_digit(at(scan, index)) : at(scan, index) != *shape) {
            return false;
        }
    }
    return true;
}

// Words.

static struct text token_at(const struct scan *scan, size_t index) {
    return text_slice(scan->line, index, skip(scan, index, is_in_token));
}

// Whether `whole` starts with the word, in any case.
static inline bool is_start_of(struct text word, const char *whole) {
    for (size_t i = 0; i < word.length; i++) {
        if (to_lower(word.bytes[i]) != to_lower(whole[i]) || whole[i] == '\0') {
            return false;
        }
    }
    return true;
}

static bool is_listed(struct text word, const char *const *list) {
    while (*list != NULL && !(is_start_of(word, *list) && (*list)[word.length] == '\0')) {
        list++;
    }
    return *list != NULL;
}

// A digit may follow the word, as in "debug1". NULL if it names no level.
static inline const struct level_word *find_level_word(struct text word) {
    if (word.length < 3 || !is_letter(word.bytes[0])) {
        return NULL;
    }
    word.length -= is_digit(word.bytes[word.length - 1]);
    const struct level_word *entry = WORDS[to_lower(word.bytes[0]) - 'a'];
    for (; entry->level != LEVEL_NONE; entry++) {
        if (entry->text[2] == to_lower(word.bytes[2]) && word.length >= entry->shortest &&
            is_start_of(word, entry->text)) {
            return entry;
        }
    }
    return NULL;
}

// What stands around the token.

// The index of the last byte before the token that is not a space.
static size_t previous_index(const struct scan *scan) {
    size_t index = scan->start - 1;
    while (at(scan, index) == ' ') {
        index--;
    }
    return index;
}

// Empty unless only spaces are between that word and the token.
static struct text previous_word(const struct scan *scan) {
    const size_t end = previous_index(scan) + 1;
    size_t start = end;
    while (scan->words > 0 && is_in_token(at(scan, start - 1))) {
        start--;
    }
    return text_slice(scan->line, start, end);
}

static bool starts_field(const struct scan *scan) {
    const char previous = at(scan, previous_index(scan));
    return scan->words == 0 &&
           (scan->after_time || (!is_in_token(previous) && !is_one_of(previous, ",(")));
}

static bool is_enclosed(const struct scan *scan) {
    return (is_one_of(at(scan, previous_index(scan)), "[<(|") &&
            is_one_of(at(scan, skip(scan, scan->end, is_space)), "]>)|")) ||
           (at(scan, scan->start - 1) == ',' && at(scan, scan->end) == ',');
}

// As in "src/error.c", "error-free", "Error::what", "mode=DEBUG" and "'error'". Capitals may be
// joined to a name, as in "Gtk-WARNING" and "[INFO/main]", and so may an error that ends a
// field, as in "re.error: text".
static bool is_part_of_name(const struct scan *scan, enum level level, bool in_capitals) {
    const char before = at(scan, scan->start - 1);
    const char after = at(scan, scan->end);
    const bool ends_field = (in_capitals || level == LEVEL_ERROR) && is_one_of(after, ":]");
    const char *joiners = ends_field ? "=" : in_capitals ? "=/" : "=/.-";
    if (is_one_of(before, "\\'`$") ||
        (is_one_of(before, joiners) && (before == '/' || is_in_token(at(scan, scan->start - 2))))) {
        return true;
    }
    if (before == '[' && after == '.') { // ALSA's "[error.pcm]", but not "[error.c:12]"
        return at(scan, skip(scan, scan->end + 1, is_letter)) != ']';
    }
    const char next = at(scan, scan->end + 1);
    const bool has_code = after == '-' && is_upper(next); // as in "%Error-WIDTH:"
    return (is_one_of(after, in_capitals ? ".@" : ".@/-") && is_letter(next) && !has_code) ||
           (!in_capitals && has_shape(scan, scan->end, "::"));
}

// As in "error: 0.25", "error 1e-9, step 3" and "error: none", but not "error: 2" or "error: 0.5 is
// too small".
static bool has_measured_value(const struct scan *scan) {
    size_t start = scan->end;
    while (is_one_of(at(scan, start), " .:-")) {
        start++;
    }
    const size_t whole = skip(scan, start, is_digit);
    size_t end = has_shape(scan, whole, ".9") ? skip(scan, whole + 1, is_digit) : whole;
    if (end > start && is_one_of(at(scan, end), "eE") && is_one_of(at(scan, end + 1), "+-")) {
        end = skip(scan, end + 2, is_digit);
    }
    if (end == whole && at(scan, end) != '%') {
        end = skip(scan, start, is_in_token);
        if (!is_listed(text_slice(scan->line, start, end),
                       (const char *const[]){"0", "none", "false", NULL})) {
            return false;
        }
    }
    const size_t next = skip(scan, end + (at(scan, end) == '%'), is_space);
    return (!is_letter(at(scan, next)) && !is_one_of(at(scan, next), ".:_")) ||
           ((end > whole || at(scan, end) == '%') && whole > start &&
            is_listed(token_at(scan, next), PREPOSITIONS));
}

// A code may come first, as in "Error 4:", "Info #276:", "error[E0308]:" and "error (qh_init):".
static bool has_colon(const struct scan *scan) {
    size_t index = skip(scan, scan->end, is_space);
    if (is_one_of(at(scan, index), "([")) {
        index = skip(scan, index + 1, is_in_token) + 1;
    } else if (is_digit(at(scan, index + is_one_of(at(scan, index), "#-C")))) {
        index = skip(scan, index + 1, is_in_token);
    }
    return is_one_of(at(scan, index), ":!") || has_shape(scan, index, "in <");
}

// Markers.

// A word in ordinary letters that has neither brackets nor a colon.
static bool is_bare_marker(const struct scan *scan, enum usage usage) {
    const size_t next = skip(scan, scan->end, is_space);
    if (is_listed(token_at(scan, next), COMPOUND_NOUNS)) {
        return false;
    }
    if (starts_field(scan)) {
        return usage == BEFORE_TEXT || is_one_of(at(scan, next), "[|-\t") ||
               (usage == AFTER_NAME && scan->after_time);
    }
    if (usage == BEFORE_TEXT && is_listed(previous_word(scan), ERROR_KINDS)) {
        return scan->words <= MAX_NAME_WORDS;
    }
    if (usage != BEFORE_TEXT || scan->words == 0 || scan->words > MAX_NAME_WORDS) {
        return false;
    }
    // As in "Open Babel Error in", "CUDA error 2" and "CUDA error at".
    const bool is_place =
        is_upper(at(scan, previous_index(scan))) && is_listed(token_at(scan, next), PREPOSITIONS);
    return is_upper(at(scan, scan->start)) ||
           (scan->words == 1 && (is_digit(at(scan, next)) || is_place));
}

static bool is_word_marker(const struct scan *scan, const struct level_word *word) {
    if (word->usage == GLIB_ONLY) {
        return has_shape(scan, scan->start - 1, "-Message:");
    }
    if (is_enclosed(scan)) {
        return true;
    }
    const bool in_capitals = is_upper(at(scan, scan->start + 1));
    const size_t next = skip(scan, scan->end, is_space);
    const bool is_assigned = at(scan, next) == '=' && at(scan, next + 1) != '=';
    if (word->usage == AS_LABEL && (!in_capitals || scan->words > 0 || at(scan, next) != ':')) {
        return false;
    }
    if (is_assigned || is_part_of_name(scan, word->level, in_capitals) ||
        (scan->words > 0 && is_listed(previous_word(scan), SENTENCE_WORDS))) {
        return false;
    }
    if (in_capitals && starts_field(scan)) {
        return true;
    }
    // An indented "Debug: Off" or "note: ..." is a detail of the line above, which may be an error.
    const bool is_verbose = word->level > LEVEL_WARN;
    if ((is_verbose && !in_capitals && is_one_of(at(scan, 0), " \t")) || has_measured_value(scan) ||
        has_shape(scan, scan->end, "(s)")) {
        return false;
    }
    const bool ends_field = has_colon(scan) || at(scan, next) == ']';
    if (in_capitals) {
        return ends_field || scan->words <= MAX_NAME_WORDS ||
               is_upper(at(scan, previous_index(scan)));
    }
    if (ends_field) {
        return scan->words == 0 || (word->usage >= AFTER_NAME && (scan->words == 1 || !is_verbose));
    }
    return is_bare_marker(scan, word->usage);
}

// As in "ValueError:", "SysError in <", "b3Warning[", "xml_error:" and "UVM_ERROR text".
static enum level level_of_suffix(const struct scan *scan) {
    const bool in_capitals = is_upper(at(scan, scan->end - 1));
    const bool is_set_off =
        is_one_of(at(scan, scan->end), ":][") || at(scan, scan->end + 1) == ':' ||
        has_shape(scan, scan->end, " in <") ||
        (in_capitals && scan->words == 0 && is_one_of(at(scan, scan->end), " @"));
    size_t start = scan->end - 1;
    while (is_set_off && start > scan->start && at(scan, start - 1) != '_' &&
           (in_capitals || !is_upper(at(scan, start)))) {
        start--;
    }
    const struct level_word *word = find_level_word(text_slice(scan->line, start, scan->end));
    const bool is_marker = word != NULL && word->level <= LEVEL_WARN && word->usage >= AFTER_NAME &&
                           !has_shape(scan, scan->end, "::") && !has_shape(scan, scan->end, " =") &&
                           !has_measured_value(scan);
    return is_marker ? word->level : LEVEL_NONE;
}

static enum level level_of_letter(char letter) {
    static const enum level LEVELS[26] = {
        ['a' - 'a'] = LEVEL_ERROR, ['c' - 'a'] = LEVEL_ERROR, ['e' - 'a'] = LEVEL_ERROR,
        ['f' - 'a'] = LEVEL_ERROR, ['w' - 'a'] = LEVEL_WARN,  ['i' - 'a'] = LEVEL_INFO,
        ['d' - 'a'] = LEVEL_DEBUG, ['t' - 'a'] = LEVEL_TRACE, ['v' - 'a'] = LEVEL_TRACE};
    return is_letter(letter) ? LEVELS[to_lower(letter) - 'a'] : LEVEL_NONE;
}

// What may follow a letter that starts a field, as in "E [main]", "E (12) tag" and "E 10:00:00".
static const char *const AFTER_LETTER[] = {"! ",   "|",      " |",     " [",        " (9",
                                           ", [9", " 99:99", " 9999-", " 9999 99:", NULL};

// A for assert and C for critical are common in text, so they need a time or a tag beside them.
static bool is_common_letter(char letter) {
    return is_one_of(letter, "AaCc");
}

// For a capital letter that starts a field.
static bool is_followed_as_marker(const struct scan *scan) {
    const char letter = at(scan, scan->start);
    const char after = at(scan, scan->end);
    const bool is_common = is_common_letter(letter);
    const struct text tag = token_at(scan, scan->end + (after != '\0'));
    const char after_tag = at(scan, scan->end + 1 + tag.length);
    if (after == '/' || (after == ':' && letter == 'E' && tag.length > 0) ||
        (after == ' ' && is_one_of(after_tag, is_common ? ":" : ":/") && !is_digit(*tag.bytes))) {
        return tag.length > 1 && is_letter(tag.bytes[0]); // "E/Camera" and "E Camera:", not "I/O"
    }
    if (scan->after_time && has_shape(scan, scan->end, " 999")) { // a process ID follows
        return true;
    }
    const char next = at(scan, skip(scan, scan->end + 1, is_space));
    if (is_common || is_one_of(next, "=\r\n") || next == '\0') {
        return false;
    }
    bool is_marker =
        !is_digit(next) && (has_shape(scan, scan->end, ": ") || (scan->after_time && after == ' '));
    for (const char *const *shape = AFTER_LETTER; *shape != NULL && !is_marker; shape++) {
        is_marker = has_shape(scan, scan->end, *shape);
    }
    return is_marker;
}

static bool is_letter_marker(const struct scan *scan) {
    const char letter = at(scan, scan->start);
    const char before = at(scan, scan->start - 1);
    const char after = at(scan, scan->end);
    // After a word, a letter in brackets is an index or a unit, as in "x[i]" and "power [W]".
    const bool follows_word = is_letter(at(scan, scan->start - 2)) ||
                              (letter != 'E' && is_letter(at(scan, scan->start - 3)));
    if (is_one_of(before, scan->after_time ? "[<(|" : "[<")) {
        const bool is_set_off = is_one_of(after, is_upper(letter) ? "]>)|: " : "]");
        const bool has_time = scan->after_time || has_shape(scan, scan->end, " 99:");
        return !follows_word && is_set_off && (!is_common_letter(letter) || has_time);
    }
    // As in "-E-", "*W,CODE", "%TOOL-E-CODE" and "( E )".
    if (is_one_of(letter, "EW") && ((is_one_of(before, "-*") && is_one_of(after, "-*,:")) ||
                                    (is_enclosed(scan) && !follows_word))) {
        return true;
    }
    return is_upper(letter) && starts_field(scan) && !is_one_of(before, "/.-='") &&
           !has_measured_value(scan) && is_followed_as_marker(scan);
}

static enum level level_of_priority(unsigned priority) {
    static const enum level LEVELS[] = {LEVEL_ERROR, LEVEL_ERROR, LEVEL_ERROR, LEVEL_ERROR,
                                        LEVEL_WARN,  LEVEL_INFO,  LEVEL_INFO,  LEVEL_DEBUG};
    return LEVELS[LOG_PRI(priority)];
}

// The value of a token of up to three digits, or else UINT_MAX.
static unsigned number_of(struct text token) {
    unsigned number = 0;
    for (size_t i = 0; i < token.length; i++) {
        if (i == 3 || !is_digit(token.bytes[i])) {
            return UINT_MAX;
        }
        number = number * 10 + (unsigned)(token.bytes[i] - '0');
    }
    return token.length > 0 ? number : UINT_MAX;
}

static struct level_marker marker_at_token(const struct scan *scan, enum level level) {
    return (struct level_marker){level, text_slice(scan->line, scan->start, scan->end)};
}

// The value of a record's level field. Numbers count only in JSON: in text, "level=3" is as likely
// to be a level of compression or of a grid.
static struct level_marker marker_of_value(const struct scan *scan, size_t index, bool is_json) {
    const size_t start = skip(scan, index, is_space);
    const struct text value = token_at(scan, start + (at(scan, start) == '"'));
    const struct level_word *word = find_level_word(value);
    const unsigned number = is_json ? number_of(value) : UINT_MAX;
    enum level level = value.length == 1 ? level_of_letter(value.bytes[0]) : LEVEL_NONE;
    if (word != NULL) {
        level = word->level;
    } else if (number <= LOG_DEBUG) {
        level = level_of_priority(number);
    } else if (number <= 60 && number % 10 == 0) { // Bunyan and pino: 10 is trace, and 60 fatal
        level = number >= 50 ? LEVEL_ERROR : LEVEL_COUNT - number / 10;
    }
    return (struct level_marker){level, value};
}

// For a word that does not name a level by itself.
static enum level level_of_other_word(const struct scan *scan) {
    const struct text token = text_slice(scan->line, scan->start, scan->end);
    const char after = at(scan, scan->end);
    if (token.length == 1) {
        const enum level level = level_of_letter(token.bytes[0]);
        return level != LEVEL_NONE && is_letter_marker(scan) ? level : LEVEL_NONE;
    }
    const char first = token.bytes[0];
    const char last = token.bytes[token.length - 1];
    // glog's "W0301 10:00", a code such as "E1234:", and the "(EE)" of X.Org and OpenAL.
    if (is_digit(token.bytes[1]) && has_shape(scan, scan->end - 3, "999")) {
        const bool is_code = first == 'E' && scan->words == 0 && is_one_of(after, ":]");
        return is_code || has_shape(scan, scan->end, " 99:") ? level_of_letter(first) : LEVEL_NONE;
    }
    if (token.length == 2 && first == last && is_one_of(first, "EW") && is_enclosed(scan)) {
        return level_of_letter(first);
    }
    // COIN-OR's and IBM's "Clp3002W".
    if (is_digit(at(scan, scan->end - 2)) && has_shape(scan, scan->end - 5, "9999") &&
        is_one_of(last, "EWI") && scan->words == 0 && after == ' ') {
        return level_of_letter(last);
    }
    return level_of_suffix(scan);
}

// syslog's "<3>", but not "array<3>"; and librdkafka's "%3|".
static enum level level_of_number(const struct scan *scan) {
    const char opener = at(scan, scan->end) == '>' ? '<' : '%';
    const unsigned priority = number_of(text_slice(scan->line, scan->start, scan->end));
    const bool is_marker =
        at(scan, scan->start - 1) == opener && priority <= (LOG_LOCAL7 | LOG_DEBUG) &&
        !is_in_token(at(scan, scan->start - 2)) && !is_letter(at(scan, scan->start - 3));
    return is_marker ? level_of_priority(priority) : LEVEL_NONE;
}

// These two take a copy, so that the compiler can keep the main loop's scan in registers.

// `word` is the token's entry in WORDS, or NULL.
__attribute__((noinline)) static struct level_marker
marker_of_token(struct scan scan, const struct level_word *word) {
    const struct text token = text_slice(scan.line, scan.start, scan.end);
    if (!is_letter(token.bytes[0])) {
        return marker_at_token(&scan, level_of_number(&scan));
    }
    if (word != NULL) {
        return marker_at_token(&scan, is_word_marker(&scan, word) ? word->level : LEVEL_NONE);
    }
    if (at(&scan, scan.end) == '=' && scan.words <= 1 && is_listed(token, LEVEL_KEYS)) {
        return marker_of_value(&scan, scan.end + 1, false);
    }
    return marker_at_token(&scan, level_of_other_word(&scan));
}

// Quoted text within a line holds no marker, but may be the key of a JSON record's level.
__attribute__((noinline)) static struct level_marker marker_of_string(struct scan scan) {
    const size_t colon = skip(&scan, scan.end, is_space);
    const bool is_key = at(&scan, colon) == ':' &&
                        is_listed(text_slice(scan.line, scan.start + 1, scan.end - 1), LEVEL_KEYS);
    return is_key ? marker_of_value(&scan, colon + 1, true) : (struct level_marker){0};
}

// Each of these two moves `scan->end` past what starts at `scan->start`.

static inline struct level_marker read_string(struct scan *scan) {
    size_t close = scan->start + 1;
    while (close < scan->line.length && scan->line.bytes[close] != '"') {
        close += scan->line.bytes[close] == '\\' ? 2 : 1;
    }
    const bool is_whole_line = scan->start == 0 && close + 1 == scan->line.length; // as from qDebug
    scan->end = is_whole_line ? 1 : close + 1;
    scan->words = 0;
    return is_whole_line ? (struct level_marker){0} : marker_of_string(*scan);
}

// Every token of every muted line comes here, so the usual ones are ruled out first.
static inline struct level_marker read_token(struct scan *scan) {
    const char *bytes = scan->line.bytes;
    const size_t start = scan->start;
    size_t end = start + 1;
    unsigned later_kinds = 0;
    while (end < scan->line.length && is_in_token(bytes[end])) {
        later_kinds |= kind_of(bytes[end++]);
    }
    scan->end = end;
    const char after = at(scan, end);
    struct level_marker marker = {0};
    if (!is_letter(bytes[start])) {
        if (after == '>' || after == '|') {
            marker = marker_of_token(*scan, NULL);
        } else if (!scan->after_time && (after == ':' || (after == '.' && scan->words == 0))) {
            scan->after_time = has_shape(scan, end + 1, after == ':' ? "99" : "999");
        }
        scan->words = 0;
        return marker;
    }
    const struct level_word *word = find_level_word(text_slice(scan->line, start, end));
    const bool is_plain =
        later_kinds == LOWER || (later_kinds == (LOWER | UNDERSCORE) && after != ':');
    if (word != NULL || !is_plain || after == '=') {
        marker = marker_of_token(*scan, word);
    }
    scan->words++;
    if (scan->after_time && after == ' ' && at(scan, start - 1) == ' ') {
        scan->after_time = false;
    }
    return marker;
}

struct level_marker level_marker_of_line(struct text line) {
    const size_t limit = text_starts_with(line, "{") ? MAX_RECORD_BYTES : MAX_HEADER_BYTES;
    struct scan scan = {.line = text_slice(line, 0, line.length < limit ? line.length : limit)};
    unsigned run = 0; // tokens in a row, from a word on
    for (size_t index = 0; index < scan.line.length; index++) {
        const char byte = line.bytes[index];
        if (byte == ' ') {
            continue;
        }
        if (run > MAX_HEADER_WORDS && !is_upper(byte)) {
            break;
        }
        if (!is_in_token(byte) && byte != '"') {
            run = scan.words = 0;
            continue;
        }
        scan.start = index;
        const struct level_marker marker = byte == '"' ? read_string(&scan) : read_token(&scan);
        if (marker.level != LEVEL_NONE) {
            return marker;
        }
        run = byte == '"' ? 0 : run + (run > 0 || scan.words > 0);
        index = skip(&scan, scan.end, is_space) - 1;
    }
    return (struct level_marker){LEVEL_NONE, text_slice(line, 0, 0)};
}

#include "cli/suggest/parse.h"

#include "engine/level.h"

#include <ctype.h>
#include <stdio.h>
#include <sys/utsname.h>

enum {
    FARTHEST_KEY = 4,      // tokens between a word and its value, as in "status": "0"
    SHORTEST_POINTER = 11, // more than 32 bits, which a status or a mask would fit in
    SHORTEST_HEX_ID = 12,
    HEADER_TOKENS = 24, // a header's time and PID come no later
};

static struct text text_at(const struct parsed_line *parsed, size_t index) {
    return token_text(parsed->text, &parsed->tokens[index]);
}

// These two are false outside the line. That includes index -1, which wraps around.
static bool has_mark(const struct parsed_line *parsed, size_t index, const char *marks) {
    return index < parsed->count && token_is_mark(parsed->text, &parsed->tokens[index], marks);
}

static bool has_form(const struct parsed_line *parsed, size_t index, enum form form) {
    return index < parsed->count && parsed->tokens[index].form == form;
}

// Whether the text contains `shape`, in which 9 stands for any digit.
static bool has_shape(struct text text, const char *shape) {
    const size_t length = strlen(shape);
    for (size_t start = 0; start + length <= text.length; start++) {
        size_t same = 0;
        while (same < length &&
               (shape[same] == '9' ? isdigit((unsigned char)text.bytes[start + same])
                                   : text.bytes[start + same] == shape[same])) {
            same++;
        }
        if (same == length) {
            return true;
        }
    }
    return false;
}

static size_t leading_digits(struct text text) {
    size_t count = 0;
    while (count < text.length && isdigit((unsigned char)text.bytes[count])) {
        count++;
    }
    return count;
}

static bool is_whole_number(struct text text) {
    return text.length > 0 && leading_digits(text) == text.length;
}

static void note_error_sign(struct parsed_line *parsed, struct text sign) {
    if (parsed->error_sign[0] == '\0' && sign.length > 0) {
        snprintf(parsed->error_sign, sizeof parsed->error_sign, "%.*s", (int)sign.length,
                 sign.bytes);
    }
}

static size_t count_of(struct text text, char byte) {
    size_t count = 0;
    for (size_t i = 0; i < text.length; i++) {
        count += text.bytes[i] == byte;
    }
    return count;
}

// Returns the word that says what a token is, such as "exited" in "exited with 0", or NULL.
static const struct token *key_of(const struct parsed_line *parsed, size_t index) {
    for (size_t back = 1; back <= index && back <= FARTHEST_KEY; back++) {
        const struct token *token = &parsed->tokens[index - back];
        if (token->label == LABEL_LEVEL) {
            break;
        }
        if (token->form == FORM_WORD && token->meaning != MEANS_FILLER) {
            return token;
        }
        if (token->form != FORM_WORD && !has_mark(parsed, index - back, ":=\"'([<>#")) {
            break;
        }
    }
    return NULL;
}

static enum meaning meaning_of_key(const struct parsed_line *parsed, const struct token *key) {
    if (key == NULL) {
        return MEANS_NOTHING;
    }
    return key->meaning ?: meaning_of_ending(token_text(parsed->text, key));
}

bool could_be_name(struct text word, enum meaning meaning) {
    const char *end = word.bytes + word.length;
    const bool is_verb = word.length >= strlen("ended") &&
                         (memcmp(end - 2, "ed", 2) == 0 || memcmp(end - 3, "ing", 3) == 0);
    return meaning == MEANS_NOTHING && word.length > 1 && !is_verb &&
           error_words_in(word).length == 0;
}

// Syslog puts the host after the time: "Mar 12 10:15:42 HOST cron[7]: ".
static bool is_syslog_host(const struct parsed_line *parsed, size_t index) {
    const bool follows_time = (index == 1 || (index == 3 && has_form(parsed, 0, FORM_CALENDAR))) &&
                              parsed->has_time && has_form(parsed, index - 1, FORM_NUMBER);
    return follows_time && !has_form(parsed, index + 1, FORM_MARK) &&
           has_mark(parsed, index + 2, "[(:");
}

static bool is_this_host(struct text word) {
    static struct utsname machine;
    if (machine.sysname[0] == '\0') {
        uname(&machine);
    }
    return text_same(word, (struct text){machine.nodename, strcspn(machine.nodename, ".")});
}

static bool is_name(const struct parsed_line *parsed, size_t index, const struct token *key) {
    const struct token *token = &parsed->tokens[index];
    const bool is_left_empty = has_mark(parsed, index - 1, "=") && token->gap > 0;
    const bool is_keyed = key != NULL && key->meaning == MEANS_NAME && !is_left_empty &&
                          token[-1].meaning != MEANS_FILLER && !has_mark(parsed, index + 1, "=");
    return (is_keyed || is_syslog_host(parsed, index) || is_this_host(text_at(parsed, index))) &&
           could_be_name(text_at(parsed, index), token->meaning);
}

static void label_word(struct parsed_line *parsed, size_t index) {
    struct token *token = &parsed->tokens[index];
    const struct token *key = key_of(parsed, index);
    if (key != NULL && (key->meaning == MEANS_STATUS || key->meaning == MEANS_STATE)) {
        token->label = LABEL_STATE;
    } else if (is_name(parsed, index, key)) {
        token->form = FORM_NAME;
    }
}

static bool is_time(const struct parsed_line *parsed, size_t index) {
    const struct text text = text_at(parsed, index);
    const size_t digits = leading_digits(text);
    const bool is_epoch = text.bytes[0] == '1' && (digits == 10 || digits == 13);
    const bool is_uptime = index == 1 && has_mark(parsed, 0, "[") && has_shape(text, "9.999");
    const bool is_number = has_form(parsed, index, FORM_NUMBER);
    if (is_number && (is_epoch || is_uptime)) {
        return true;
    }
    // The file and line in "log2.c:12" are no time.
    return text.length >= strlen("00:00") &&
           (has_shape(text, is_number ? "9:99" : "9:99:99") || has_shape(text, "9999-99-99") ||
            has_shape(text, "99/99/99") || has_shape(text, "9999.99.99"));
}

// A PID follows a word such as "pid", or ends a tag: "cron[7]", "I/Tag( 7):", "(app:7):" and
// "[host:7]".
static bool is_pid(const struct parsed_line *parsed, size_t index, enum meaning key) {
    const bool ends_tag = has_mark(parsed, index + 1, ")]") && index < HEADER_TOKENS &&
                          (has_mark(parsed, index - 1, ":") ||
                           (has_mark(parsed, index - 1, "[(") && has_mark(parsed, index + 2, ":") &&
                            (has_mark(parsed, index - 1, "[") || parsed->level != LEVEL_NONE)));
    return is_whole_number(text_at(parsed, index)) && (key == MEANS_PROCESS || ends_tag);
}

// "1.2.3.4" alone is as likely a version.
static bool is_ip_address(struct text text, enum meaning key) {
    return count_of(text, '.') == 3 &&
           (key != MEANS_NOTHING || count_of(text, ':') == 1 || leading_digits(text) > 1);
}

static bool varies_between_runs(const struct parsed_line *parsed, size_t index, enum meaning key) {
    const struct token *token = &parsed->tokens[index];
    const struct text text = text_at(parsed, index);
    switch (token->form) {
    case FORM_NUMBER:
        return is_pid(parsed, index, key) || is_ip_address(text, key);
    case FORM_POINTER:
        return text.length >= SHORTEST_POINTER;
    case FORM_HEX:
        return text.length >= SHORTEST_HEX_ID && count_of(text, '-') + count_of(text, ':') > 0;
    default:
        return false;
    }
}

static bool is_http_status(struct text text) {
    return text.length == 3 && is_whole_number(text) && text.bytes[0] >= '1' &&
           text.bytes[0] <= '5';
}

static bool tells_of_success(struct text status) {
    const struct text digits = text_from(status, text_starts_with(status, "0x") ? 2 : 0);
    return count_of(digits, '0') == digits.length ||
           (is_http_status(status) && status.bytes[0] <= '3');
}

static void set_status(struct parsed_line *parsed, size_t index, const struct token *from) {
    struct token *token = &parsed->tokens[index];
    token->label = LABEL_STATUS;
    if (!tells_of_success(text_at(parsed, index))) {
        note_error_sign(
            parsed, text_slice(parsed->text, from->start, (size_t)token->start + token->length));
    }
}

static void label_value(struct parsed_line *parsed, size_t index) {
    struct token *token = &parsed->tokens[index];
    const struct token *key = key_of(parsed, index);
    const enum meaning meaning = meaning_of_key(parsed, key);
    const bool is_numeric = token->form == FORM_NUMBER || token->form == FORM_POINTER;
    const bool is_count = is_numeric && count_of(text_at(parsed, index), '.') == 0;
    if ((token->form == FORM_NUMBER || token->form == FORM_ID) && is_time(parsed, index)) {
        token->label = LABEL_PER_RUN;
        parsed->has_time |= index < HEADER_TOKENS;

    } else if (is_count && meaning == MEANS_STATUS) {
        set_status(parsed, index, key);
    } else if (is_count && meaning == MEANS_STATE) {
        token->label = LABEL_STATE;
        if (is_http_status(text_at(parsed, index)) || parsed->text.bytes[token->start] == '-') {
            set_status(parsed, index, key);
        }
    } else if (varies_between_runs(parsed, index, meaning)) {
        token->label = LABEL_PER_RUN;
    }
    if (token->form == FORM_ID || token->form == FORM_PATH) {
        note_error_sign(parsed, error_words_in(text_at(parsed, index)));
    }
}

// An access log names no key: its status is the first number that could be one.
static void find_http_status(struct parsed_line *parsed) {
    bool is_request = false;
    size_t found = parsed->count;
    for (size_t i = parsed->count; i-- > 0;) {
        const struct token *token = &parsed->tokens[i];
        if (token->label == LABEL_STATUS) {
            return;
        }
        is_request |=
            token->meaning == MEANS_METHOD && isupper((unsigned char)text_at(parsed, i).bytes[1]);
        is_request |= text_starts_with(text_at(parsed, i), "HTTP/");
        const bool is_before_request = is_request && found < parsed->count;
        if (token->label == LABEL_NONE && is_http_status(text_at(parsed, i)) &&
            !is_before_request) {
            found = i;
        }
    }
    if (is_request && found < parsed->count) {
        set_status(parsed, found, &parsed->tokens[found]);
    }
}

static bool may_belong_to_time(const struct parsed_line *parsed, size_t index, bool in_header) {
    const struct token *token = &parsed->tokens[index];
    const bool is_near_month =
        has_form(parsed, index - 1, FORM_CALENDAR) || has_form(parsed, index + 1, FORM_CALENDAR) ||
        (token->length == strlen("2000") && has_form(parsed, index - 3, FORM_CALENDAR));
    return token->label == LABEL_NONE &&
           (token->form == FORM_CALENDAR ||
            (token->form == FORM_NUMBER && (in_header || is_near_month)));
}

// The numbers before a line's first word are its date, its PID and its thread, provided that a
// level or a tag follows them. So are the numbers that stand with a month.
static void find_rest_of_times(struct parsed_line *parsed) {
    size_t first_word = 0;
    while (first_word < parsed->count - 1 &&
           (!has_form(parsed, first_word, FORM_WORD) ||
            (first_word <= 1 && text_at(parsed, first_word).length == 1))) {
        first_word++;
    }
    size_t header_end = 0;
    for (size_t i = 0; i <= first_word; i++) {
        const struct token *token = &parsed->tokens[i];
        const bool is_glog_source =
            parsed->tokens[0].label == LABEL_LEVEL && has_mark(parsed, i, "]");
        if (token->label == LABEL_LEVEL || token->label == LABEL_PER_RUN || is_glog_source ||
            (parsed->has_time && has_mark(parsed, i, "]"))) {
            header_end = i;
        }
    }
    for (size_t i = 0; i < parsed->count; i++) {
        if ((parsed->has_time || i < header_end) && may_belong_to_time(parsed, i, i < header_end)) {
            parsed->tokens[i].label = LABEL_PER_RUN;
        }
    }
}

// Returns the bracket that closes the one at `open`, or 0 if none does before a level or a status.
static size_t end_of_field(const struct parsed_line *parsed, size_t open) {
    size_t depth = 0;
    for (size_t i = open; i < parsed->count; i++) {
        const enum label label = parsed->tokens[i].label;
        if (label != LABEL_NONE && label != LABEL_PER_RUN) {
            break;
        }
        depth += has_mark(parsed, i, "[");
        depth -= has_mark(parsed, i, "]");
        if (depth == 0) {
            return i > open ? i : 0;
        }
    }
    return 0;
}

// Returns the opening bracket of a "[pool 2 worker]" between the time and the level, or 0.
static size_t start_of_field_before(const struct parsed_line *parsed, size_t level) {
    const size_t close = level - (has_mark(parsed, level - 1, "[") ? 2 : 1);
    if (!has_mark(parsed, close, "]")) {
        return 0;
    }
    for (size_t i = close; i > 0 && parsed->tokens[i].label == LABEL_NONE; i--) {
        if (has_mark(parsed, i, "[") && end_of_field(parsed, i) == close) {
            return i;
        }
    }
    return 0;
}

// The brackets beside a level name a thread, as in "INFO [pool 2 worker]". Their content becomes
// one token, as it has any number of words.
static void join_thread_field(struct parsed_line *parsed, size_t level) {
    const bool has_logger = count_of(text_at(parsed, level + 1), '.') > 0;
    const size_t after = level + 1 + has_logger;
    const size_t open = has_mark(parsed, after, "[") ? after : start_of_field_before(parsed, level);
    const size_t close = end_of_field(parsed, open);
    if (open == 0 || close <= open + 2) {
        return;
    }
    struct token *field = &parsed->tokens[open + 1];
    const struct token *last = &parsed->tokens[close - 1];
    *field = (struct token){field->start, (uint16_t)(last->start + last->length - field->start),
                            field->gap,   FORM_FIELD,
                            LABEL_NONE,   MEANS_NOTHING};
    memmove(field + 1, last + 1, (parsed->count - close) * sizeof *field);
    parsed->count -= (size_t)(last - field);
    note_error_sign(parsed, error_words_in(token_text(parsed->text, field)));
}

void parse_line(struct parsed_line *parsed, struct text line) {
    const size_t kept = line.length < sizeof parsed->bytes ? line.length : sizeof parsed->bytes;
    parsed->text = (struct text){memcpy(parsed->bytes, line.bytes, kept), kept};
    // Rules are tried on what is kept, where blanks at the cut would pass for the line's end.
    if (kept < line.length && isblank((unsigned char)parsed->bytes[kept - 1])) {
        parsed->bytes[kept - 1] = '~';
    }
    struct level_marker marker = level_marker_of_line(line);
    // In glog's "W0312", only the letter is the level, and the digits are the date.
    if (marker.text.length > 1 && is_whole_number(text_from(marker.text, 1)) &&
        isalpha((unsigned char)marker.text.bytes[0])) {
        marker.text.length = 1;
    }
    parsed->count = tokens_of(line, marker.text, parsed->tokens);
    parsed->has_time = false;
    parsed->level = marker.level;
    parsed->error_sign[0] = '\0';
    if (marker.level == LEVEL_ERROR) {
        note_error_sign(parsed, marker.text);
    }
    size_t level_index = SIZE_MAX;
    for (size_t i = 0; i < parsed->count; i++) {
        const struct token *token = &parsed->tokens[i];
        if (token->label == LABEL_LEVEL) {
            level_index = i;
        } else if (token->form == FORM_WORD) {
            label_word(parsed, i);
        } else if (token_is_value(token)) {
            label_value(parsed, i);
        } else if (token->form == FORM_REST) {
            note_error_sign(parsed, error_words_in(text_from(line, token->start)));
        }
    }
    find_rest_of_times(parsed);
    find_http_status(parsed);
    if (parsed->has_time && level_index < parsed->count) {
        join_thread_field(parsed, level_index);
    }
}

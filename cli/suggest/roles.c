#include "cli/suggest/roles.h"

#include "cli/suggest/alarm.h"
#include "cli/suggest/levels.h"

#include <ctype.h>

enum {
    FARTHEST_KEY = 4,      // tokens between a word and its value, as in "status": "0"
    SHORTEST_POINTER = 11, // more than 32 bits, which a status or a mask would fit in
    SHORTEST_HEX_ID = 12,
};

static size_t count_of(struct text text, char byte) {
    size_t count = 0;
    for (size_t i = 0; i < text.length; i++) {
        count += text.bytes[i] == byte;
    }
    return count;
}

// The word that says what a token is, as in "exited with 0", or NULL.
static const struct token *key_of(const struct reading *reading, size_t index) {
    for (size_t back = 1; back <= index && back <= FARTHEST_KEY; back++) {
        const struct token *token = &reading->tokens[index - back];
        if (token->form == FORM_WORD && token->meaning != MEANS_FILLER) {
            return token;
        }
        if (token->form != FORM_WORD && !reading_has_mark(reading, index - back, ":=\"'([<>#")) {
            break;
        }
    }
    return NULL;
}

static enum meaning meaning_of_key(const struct reading *reading, const struct token *key) {
    if (key == NULL) {
        return MEANS_NOTHING;
    }
    return key->meaning ?: meaning_of_ending(token_text(reading->text, key));
}

bool could_be_name(struct text word, enum meaning meaning) {
    const char *end = word.bytes + word.length;
    const bool is_verb = word.length >= strlen("ended") &&
                         (memcmp(end - 2, "ed", 2) == 0 || memcmp(end - 3, "ing", 3) == 0);
    return meaning == MEANS_NOTHING && word.length > 1 && !is_verb && alarm_in(word).length == 0;
}

// "Mar 12 10:15:42 CALLBACKS cron[7]: ", also with an ISO time.
static bool is_syslog_host(const struct reading *reading, size_t index) {
    const bool follows_time =
        (index == 1 || (index == 3 && reading_has_form(reading, 0, FORM_CALENDAR))) &&
        reading->has_time && reading_has_form(reading, index - 1, FORM_NUMBER);
    return follows_time && !reading_has_form(reading, index + 1, FORM_MARK) &&
           reading_has_mark(reading, index + 2, "[(:");
}

static bool is_name(const struct reading *reading, size_t index, const struct token *key) {
    const struct token *token = &reading->tokens[index];
    const bool is_left_empty = reading_has_mark(reading, index - 1, "=") && token->gap > 0;
    const bool is_keyed = key != NULL && key->meaning == MEANS_NAME && !is_left_empty &&
                          token[-1].meaning != MEANS_FILLER &&
                          !reading_has_mark(reading, index + 1, "=");
    return (is_keyed || is_syslog_host(reading, index)) &&
           could_be_name(reading_text(reading, index), token->meaning);
}

static void read_word(struct reading *reading, size_t index) {
    struct token *token = &reading->tokens[index];
    const struct token *key = key_of(reading, index);
    if (levels_read_word(reading, index)) {
        return;
    }
    if (key != NULL && (key->meaning == MEANS_STATUS || key->meaning == MEANS_STATE)) {
        token->role = ROLE_STATE;
    } else if (is_name(reading, index, key)) {
        token->form = FORM_NAME;
    }
}

static bool is_time(const struct reading *reading, size_t index) {
    const struct text text = reading_text(reading, index);
    const size_t digits = leading_digits(text);
    const bool is_epoch = text.bytes[0] == '1' && (digits == 10 || digits == 13);
    const bool is_uptime =
        index == 1 && reading_has_mark(reading, 0, "[") && has_shape(text, "9.999");
    const bool is_number = reading_has_form(reading, index, FORM_NUMBER);
    if (is_number && (is_epoch || is_uptime)) {
        return true;
    }
    // The file and line in "log2.c:12" are no time.
    return text.length >= strlen("00:00") &&
           (has_shape(text, is_number ? "9:99" : "9:99:99") || has_shape(text, "9999-99-99") ||
            has_shape(text, "99/99/99") || has_shape(text, "9999.99.99"));
}

// "cron[7]", "I/Tag( 7):", "(app:7):", "[host:7]" and valgrind's "==7==".
static bool is_pid(const struct reading *reading, size_t index, enum meaning key) {
    const bool ends_tag =
        reading_has_mark(reading, index + 1, ")]") && index < HEADER_TOKENS &&
        (reading_has_mark(reading, index - 1, ":") ||
         (reading_has_mark(reading, index - 1, "[(") && reading_has_mark(reading, index + 2, ":") &&
          (reading_has_mark(reading, index - 1, "[") || reading->has_level)));
    const bool is_valgrinds =
        index == 1 && reading_has_mark(reading, 0, "=") && reading_has_mark(reading, 2, "=");
    return is_whole_number(reading_text(reading, index)) &&
           (key == MEANS_PROCESS || ends_tag || is_valgrinds);
}

// "1.2.3.4" alone is as likely a version.
static bool is_ip_address(struct text text, enum meaning key) {
    return count_of(text, '.') == 3 &&
           (key != MEANS_NOTHING || count_of(text, ':') == 1 || leading_digits(text) > 1);
}

static bool varies_between_runs(const struct reading *reading, size_t index, enum meaning key) {
    const struct token *token = &reading->tokens[index];
    const struct text text = reading_text(reading, index);
    switch (token->form) {
    case FORM_NUMBER:
        return is_pid(reading, index, key) || is_ip_address(text, key);
    case FORM_POINTER:
        return text.length >= SHORTEST_POINTER || key == MEANS_ADDRESS;
    case FORM_HEX:
        return text.length >= SHORTEST_HEX_ID && count_of(text, '-') + count_of(text, ':') > 0;
    case FORM_MEASURE:
        // A whole number is as likely a setting.
        return token->meaning == MEANS_TIME_UNIT && count_of(text, '.') > 0;
    case FORM_ID:
        return index == 1 && reading_has_mark(reading, 0, "[") && has_shape(text, ":9999");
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

static void set_status(struct reading *reading, size_t index, const struct token *from) {
    struct token *token = &reading->tokens[index];
    token->role = ROLE_STATUS;
    if (!tells_of_success(reading_text(reading, index))) {
        reading_raise_alarm(
            reading, text_slice(reading->text, from->start, (size_t)token->start + token->length));
    }
}

static void read_value(struct reading *reading, size_t index) {
    struct token *token = &reading->tokens[index];
    const struct token *key = key_of(reading, index);
    const enum meaning meaning = meaning_of_key(reading, key);
    const bool is_numeric = token->form == FORM_NUMBER || token->form == FORM_POINTER;
    const bool is_count = is_numeric && count_of(reading_text(reading, index), '.') == 0;
    if ((token->form == FORM_NUMBER || token->form == FORM_ID) && is_time(reading, index)) {
        token->role = ROLE_PER_RUN;
        reading->has_time |= index < HEADER_TOKENS;
    } else if (levels_read_priority(reading, index)) {
        token->role = ROLE_STATE;
    } else if (is_count && meaning == MEANS_STATUS) {
        set_status(reading, index, key);
    } else if (is_count && meaning == MEANS_STATE) {
        token->role = ROLE_STATE;
        if (is_http_status(reading_text(reading, index)) ||
            reading->text.bytes[token->start] == '-') {
            set_status(reading, index, key);
        }
    } else if (varies_between_runs(reading, index, meaning)) {
        token->role = ROLE_PER_RUN;
    }
    if (token->form == FORM_ID || token->form == FORM_PATH) {
        reading_raise_alarm(reading, alarm_in(reading_text(reading, index)));
    }
}

// An access log names no key: its status is the first number that could be one.
static void find_http_status(struct reading *reading) {
    bool is_request = false;
    size_t found = reading->count;
    for (size_t i = reading->count; i-- > 0;) {
        const struct token *token = &reading->tokens[i];
        if (token->role == ROLE_STATUS) {
            return;
        }
        is_request |= token->meaning == MEANS_METHOD &&
                      isupper((unsigned char)reading_text(reading, i).bytes[1]);
        is_request |= text_starts_with(reading_text(reading, i), "HTTP/");
        const bool is_before_request = is_request && found < reading->count;
        if (token->role == ROLE_NONE && is_http_status(reading_text(reading, i)) &&
            !is_before_request) {
            found = i;
        }
    }
    if (is_request && found < reading->count) {
        set_status(reading, found, &reading->tokens[found]);
    }
}

static bool may_belong_to_time(const struct reading *reading, size_t index, bool in_header) {
    const struct token *token = &reading->tokens[index];
    const bool is_near_month =
        reading_has_form(reading, index - 1, FORM_CALENDAR) ||
        reading_has_form(reading, index + 1, FORM_CALENDAR) ||
        (token->length == strlen("2000") && reading_has_form(reading, index - 3, FORM_CALENDAR));
    return token->role == ROLE_NONE &&
           (token->form == FORM_CALENDAR ||
            (token->form == FORM_NUMBER && (in_header || is_near_month)));
}

// The numbers before a line's first word are its date, its PID and its thread, provided that a
// level or a tag follows them. So are the numbers that stand with a month.
static void find_rest_of_times(struct reading *reading) {
    size_t first_word = 0;
    while (first_word < reading->count - 1 &&
           (!reading_has_form(reading, first_word, FORM_WORD) ||
            (first_word <= 1 && reading_text(reading, first_word).length == 1))) {
        first_word++;
    }
    size_t header_end = 0;
    for (size_t i = 0; i <= first_word; i++) {
        const struct token *token = &reading->tokens[i];
        const bool is_glog_source =
            reading->tokens[0].role == ROLE_LEVEL && reading_has_mark(reading, i, "]");
        if (token->role == ROLE_LEVEL || token->role == ROLE_PER_RUN || is_glog_source ||
            (reading->has_time && reading_has_mark(reading, i, "]"))) {
            header_end = i;
        }
    }
    for (size_t i = 0; i < reading->count; i++) {
        if ((reading->has_time || i < header_end) &&
            may_belong_to_time(reading, i, i < header_end)) {
            reading->tokens[i].role = ROLE_PER_RUN;
        }
    }
}

// The bracket that closes the one at `open`, or 0 if there is none, or a level or a status comes
// first.
static size_t end_of_field(const struct reading *reading, size_t open) {
    size_t depth = 0;
    for (size_t i = open; i < reading->count; i++) {
        const enum role role = reading->tokens[i].role;
        if (role != ROLE_NONE && role != ROLE_PER_RUN) {
            break;
        }
        depth += reading_has_mark(reading, i, "[");
        depth -= reading_has_mark(reading, i, "]");
        if (depth == 0) {
            return i > open ? i : 0;
        }
    }
    return 0;
}

// Where the "[pool 2 worker]" opens that stands between a time and this level, or 0.
static size_t start_of_field_before(const struct reading *reading, size_t level) {
    const size_t close = level - (reading_has_mark(reading, level - 1, "[") ? 2 : 1);
    if (!reading_has_mark(reading, close, "]")) {
        return 0;
    }
    for (size_t i = close; i > 0 && reading->tokens[i].role == ROLE_NONE; i--) {
        if (reading_has_mark(reading, i, "[") && end_of_field(reading, i) == close) {
            return i;
        }
    }
    return 0;
}

// "INFO [pool 2 worker]", "[pool 2 worker] INFO" and "INFO app.db [request 7]" name who logs, and
// are one value.
static void join_thread_field(struct reading *reading) {
    size_t level = 0;
    while (reading->tokens[level].role != ROLE_LEVEL) {
        level++;
    }
    const bool has_logger = count_of(reading_text(reading, level + 1), '.') > 0;
    const size_t after = level + 1 + has_logger;
    const size_t open =
        reading_has_mark(reading, after, "[") ? after : start_of_field_before(reading, level);
    const size_t close = end_of_field(reading, open);
    if (open == 0 || close <= open + 2) {
        return;
    }
    struct token *field = &reading->tokens[open + 1];
    const struct token *last = &reading->tokens[close - 1];
    *field = (struct token){field->start, (uint16_t)(last->start + last->length - field->start),
                            field->gap,   FORM_FIELD,
                            ROLE_NONE,    MEANS_NOTHING};
    memmove(field + 1, last + 1, (reading->count - close) * sizeof *field);
    reading->count -= (size_t)(last - field);
    reading_raise_alarm(reading, alarm_in(token_text(reading->text, field)));
}

void reading_make(struct reading *reading, struct text line) {
    const size_t kept = line.length < sizeof reading->bytes ? line.length : sizeof reading->bytes;
    reading->text = (struct text){memcpy(reading->bytes, line.bytes, kept), kept};
    // Rules are tried on what is kept, where blanks at the cut would pass for the line's end.
    if (kept < line.length && isblank((unsigned char)reading->bytes[kept - 1])) {
        reading->bytes[kept - 1] = '~';
    }
    reading->count = tokens_of(line, reading->tokens);
    reading->has_time = false;
    reading->has_level = false;
    reading->alarm[0] = '\0';
    for (size_t i = 0; i < reading->count; i++) {
        const struct token *token = &reading->tokens[i];
        if (token->form == FORM_WORD) {
            read_word(reading, i);
        } else if (token_is_value(token)) {
            read_value(reading, i);
        } else if (token->form == FORM_REST) {
            reading_raise_alarm(reading, alarm_in(text_from(line, token->start)));
        }
    }
    find_rest_of_times(reading);
    find_http_status(reading);
    if (reading->has_time && reading->has_level) {
        join_thread_field(reading);
    }
}

#include "cli/suggest/parse.h"

#include "cli/suggest/error_words.h"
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
static const struct token *key_of(const struct parsed_line *parsed, size_t index) {
    for (size_t back = 1; back <= index && back <= FARTHEST_KEY; back++) {
        const struct token *token = &parsed->tokens[index - back];
        if (token->form == FORM_WORD && token->meaning != MEANS_FILLER) {
            return token;
        }
        if (token->form != FORM_WORD && !parsed_has_mark(parsed, index - back, ":=\"'([<>#")) {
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

// "Mar 12 10:15:42 CALLBACKS cron[7]: ", also with an ISO time.
static bool is_syslog_host(const struct parsed_line *parsed, size_t index) {
    const bool follows_time =
        (index == 1 || (index == 3 && parsed_has_form(parsed, 0, FORM_CALENDAR))) &&
        parsed->has_time && parsed_has_form(parsed, index - 1, FORM_NUMBER);
    return follows_time && !parsed_has_form(parsed, index + 1, FORM_MARK) &&
           parsed_has_mark(parsed, index + 2, "[(:");
}

static bool is_name(const struct parsed_line *parsed, size_t index, const struct token *key) {
    const struct token *token = &parsed->tokens[index];
    const bool is_left_empty = parsed_has_mark(parsed, index - 1, "=") && token->gap > 0;
    const bool is_keyed = key != NULL && key->meaning == MEANS_NAME && !is_left_empty &&
                          token[-1].meaning != MEANS_FILLER &&
                          !parsed_has_mark(parsed, index + 1, "=");
    return (is_keyed || is_syslog_host(parsed, index)) &&
           could_be_name(parsed_text(parsed, index), token->meaning);
}

static void read_word(struct parsed_line *parsed, size_t index) {
    struct token *token = &parsed->tokens[index];
    const struct token *key = key_of(parsed, index);
    if (levels_read_word(parsed, index)) {
        return;
    }
    if (key != NULL && (key->meaning == MEANS_STATUS || key->meaning == MEANS_STATE)) {
        token->label = LABEL_STATE;
    } else if (is_name(parsed, index, key)) {
        token->form = FORM_NAME;
    }
}

static bool is_time(const struct parsed_line *parsed, size_t index) {
    const struct text text = parsed_text(parsed, index);
    const size_t digits = leading_digits(text);
    const bool is_epoch = text.bytes[0] == '1' && (digits == 10 || digits == 13);
    const bool is_uptime =
        index == 1 && parsed_has_mark(parsed, 0, "[") && has_shape(text, "9.999");
    const bool is_number = parsed_has_form(parsed, index, FORM_NUMBER);
    if (is_number && (is_epoch || is_uptime)) {
        return true;
    }
    // The file and line in "log2.c:12" are no time.
    return text.length >= strlen("00:00") &&
           (has_shape(text, is_number ? "9:99" : "9:99:99") || has_shape(text, "9999-99-99") ||
            has_shape(text, "99/99/99") || has_shape(text, "9999.99.99"));
}

// "cron[7]", "I/Tag( 7):", "(app:7):", "[host:7]" and valgrind's "==7==".
static bool is_pid(const struct parsed_line *parsed, size_t index, enum meaning key) {
    const bool ends_tag =
        parsed_has_mark(parsed, index + 1, ")]") && index < HEADER_TOKENS &&
        (parsed_has_mark(parsed, index - 1, ":") ||
         (parsed_has_mark(parsed, index - 1, "[(") && parsed_has_mark(parsed, index + 2, ":") &&
          (parsed_has_mark(parsed, index - 1, "[") || parsed->has_level)));
    const bool is_valgrinds =
        index == 1 && parsed_has_mark(parsed, 0, "=") && parsed_has_mark(parsed, 2, "=");
    return is_whole_number(parsed_text(parsed, index)) &&
           (key == MEANS_PROCESS || ends_tag || is_valgrinds);
}

// "1.2.3.4" alone is as likely a version.
static bool is_ip_address(struct text text, enum meaning key) {
    return count_of(text, '.') == 3 &&
           (key != MEANS_NOTHING || count_of(text, ':') == 1 || leading_digits(text) > 1);
}

static bool varies_between_runs(const struct parsed_line *parsed, size_t index, enum meaning key) {
    const struct token *token = &parsed->tokens[index];
    const struct text text = parsed_text(parsed, index);
    switch (token->form) {
    case FORM_NUMBER:
        return is_pid(parsed, index, key) || is_ip_address(text, key);
    case FORM_POINTER:
        return text.length >= SHORTEST_POINTER || key == MEANS_ADDRESS;
    case FORM_HEX:
        return text.length >= SHORTEST_HEX_ID && count_of(text, '-') + count_of(text, ':') > 0;
    case FORM_MEASURE:
        // A whole number is as likely a setting.
        return token->meaning == MEANS_TIME_UNIT && count_of(text, '.') > 0;
    case FORM_ID:
        return index == 1 && parsed_has_mark(parsed, 0, "[") && has_shape(text, ":9999");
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
    if (!tells_of_success(parsed_text(parsed, index))) {
        parsed_note_error(
            parsed, text_slice(parsed->text, from->start, (size_t)token->start + token->length));
    }
}

static void read_value(struct parsed_line *parsed, size_t index) {
    struct token *token = &parsed->tokens[index];
    const struct token *key = key_of(parsed, index);
    const enum meaning meaning = meaning_of_key(parsed, key);
    const bool is_numeric = token->form == FORM_NUMBER || token->form == FORM_POINTER;
    const bool is_count = is_numeric && count_of(parsed_text(parsed, index), '.') == 0;
    if ((token->form == FORM_NUMBER || token->form == FORM_ID) && is_time(parsed, index)) {
        token->label = LABEL_PER_RUN;
        parsed->has_time |= index < HEADER_TOKENS;
    } else if (levels_read_priority(parsed, index)) {
        token->label = LABEL_STATE;
    } else if (is_count && meaning == MEANS_STATUS) {
        set_status(parsed, index, key);
    } else if (is_count && meaning == MEANS_STATE) {
        token->label = LABEL_STATE;
        if (is_http_status(parsed_text(parsed, index)) || parsed->text.bytes[token->start] == '-') {
            set_status(parsed, index, key);
        }
    } else if (varies_between_runs(parsed, index, meaning)) {
        token->label = LABEL_PER_RUN;
    }
    if (token->form == FORM_ID || token->form == FORM_PATH) {
        parsed_note_error(parsed, error_words_in(parsed_text(parsed, index)));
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
        is_request |= token->meaning == MEANS_METHOD &&
                      isupper((unsigned char)parsed_text(parsed, i).bytes[1]);
        is_request |= text_starts_with(parsed_text(parsed, i), "HTTP/");
        const bool is_before_request = is_request && found < parsed->count;
        if (token->label == LABEL_NONE && is_http_status(parsed_text(parsed, i)) &&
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
        parsed_has_form(parsed, index - 1, FORM_CALENDAR) ||
        parsed_has_form(parsed, index + 1, FORM_CALENDAR) ||
        (token->length == strlen("2000") && parsed_has_form(parsed, index - 3, FORM_CALENDAR));
    return token->label == LABEL_NONE &&
           (token->form == FORM_CALENDAR ||
            (token->form == FORM_NUMBER && (in_header || is_near_month)));
}

// The numbers before a line's first word are its date, its PID and its thread, provided that a
// level or a tag follows them. So are the numbers that stand with a month.
static void find_rest_of_times(struct parsed_line *parsed) {
    size_t first_word = 0;
    while (first_word < parsed->count - 1 &&
           (!parsed_has_form(parsed, first_word, FORM_WORD) ||
            (first_word <= 1 && parsed_text(parsed, first_word).length == 1))) {
        first_word++;
    }
    size_t header_end = 0;
    for (size_t i = 0; i <= first_word; i++) {
        const struct token *token = &parsed->tokens[i];
        const bool is_glog_source =
            parsed->tokens[0].label == LABEL_LEVEL && parsed_has_mark(parsed, i, "]");
        if (token->label == LABEL_LEVEL || token->label == LABEL_PER_RUN || is_glog_source ||
            (parsed->has_time && parsed_has_mark(parsed, i, "]"))) {
            header_end = i;
        }
    }
    for (size_t i = 0; i < parsed->count; i++) {
        if ((parsed->has_time || i < header_end) && may_belong_to_time(parsed, i, i < header_end)) {
            parsed->tokens[i].label = LABEL_PER_RUN;
        }
    }
}

// The bracket that closes the one at `open`, or 0 if there is none, or a level or a status comes
// first.
static size_t end_of_field(const struct parsed_line *parsed, size_t open) {
    size_t depth = 0;
    for (size_t i = open; i < parsed->count; i++) {
        const enum label label = parsed->tokens[i].label;
        if (label != LABEL_NONE && label != LABEL_PER_RUN) {
            break;
        }
        depth += parsed_has_mark(parsed, i, "[");
        depth -= parsed_has_mark(parsed, i, "]");
        if (depth == 0) {
            return i > open ? i : 0;
        }
    }
    return 0;
}

// Where the "[pool 2 worker]" opens that stands between a time and this level, or 0.
static size_t start_of_field_before(const struct parsed_line *parsed, size_t level) {
    const size_t close = level - (parsed_has_mark(parsed, level - 1, "[") ? 2 : 1);
    if (!parsed_has_mark(parsed, close, "]")) {
        return 0;
    }
    for (size_t i = close; i > 0 && parsed->tokens[i].label == LABEL_NONE; i--) {
        if (parsed_has_mark(parsed, i, "[") && end_of_field(parsed, i) == close) {
            return i;
        }
    }
    return 0;
}

// "INFO [pool 2 worker]", "[pool 2 worker] INFO" and "INFO app.db [request 7]" name who logs, and
// are one value.
static void join_thread_field(struct parsed_line *parsed) {
    size_t level = 0;
    while (parsed->tokens[level].label != LABEL_LEVEL) {
        level++;
    }
    const bool has_logger = count_of(parsed_text(parsed, level + 1), '.') > 0;
    const size_t after = level + 1 + has_logger;
    const size_t open =
        parsed_has_mark(parsed, after, "[") ? after : start_of_field_before(parsed, level);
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
    parsed_note_error(parsed, error_words_in(token_text(parsed->text, field)));
}

void parse_line(struct parsed_line *parsed, struct text line) {
    const size_t kept = line.length < sizeof parsed->bytes ? line.length : sizeof parsed->bytes;
    parsed->text = (struct text){memcpy(parsed->bytes, line.bytes, kept), kept};
    // Rules are tried on what is kept, where blanks at the cut would pass for the line's end.
    if (kept < line.length && isblank((unsigned char)parsed->bytes[kept - 1])) {
        parsed->bytes[kept - 1] = '~';
    }
    parsed->count = tokens_of(line, parsed->tokens);
    parsed->has_time = false;
    parsed->has_level = false;
    parsed->error_sign[0] = '\0';
    for (size_t i = 0; i < parsed->count; i++) {
        const struct token *token = &parsed->tokens[i];
        if (token->form == FORM_WORD) {
            read_word(parsed, i);
        } else if (token_is_value(token)) {
            read_value(parsed, i);
        } else if (token->form == FORM_REST) {
            parsed_note_error(parsed, error_words_in(text_from(line, token->start)));
        }
    }
    find_rest_of_times(parsed);
    find_http_status(parsed);
    if (parsed->has_time && parsed->has_level) {
        join_thread_field(parsed);
    }
}

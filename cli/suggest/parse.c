#include "cli/suggest/parse.h"

#include "engine/level.h"

#include <ctype.h>
#include <stdio.h>
#include <sys/utsname.h>

enum {
    FARTHEST_KEY = 4,   // tokens between a word and its value, as in "status": "0"
    HEADER_TOKENS = 24, // a header's time and PID come no later
};

static const char TIME[] = "^\\d{2,}:\\d\\d|\\d:\\d\\d:\\d\\d"                // not "log2.c:12"
                           "|\\d{4}[-.]\\d\\d[-.]\\d\\d|\\d\\d/\\d\\d/\\d\\d" // a date
                           "|^1\\d{9}(?:\\d{3})?\\b";                         // since the epoch

static const char ADDRESS[] = "^\\d+(?:\\.\\d+){3}(?::\\d+)?$" // IPv4
                              "|^0x\\w{9,}$" // more than 32 bits, so no status or mask
                              "|^(?=.*[-:])[\\da-fA-F:-]{12,}$"; // a UUID, a MAC or IPv6

static const char WHOLE_NUMBER[] = "^\\d+$";
static const char HTTP_STATUS[] = "^[1-5]\\d\\d$";
static const char SUCCESS[] = "^(?:(?:0x)?0+|[1-3]\\d\\d)$";
static const char NAME_WITH_PRIORITY[] = "^[A-Z_]+-[0-7]-[A-Z_]+$"; // as in "%LINK-5-CHANGED"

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

static void note_error_sign(struct parsed_line *parsed, struct text sign) {
    if (parsed->error_sign[0] == '\0' && sign.length > 0) {
        snprintf(parsed->error_sign, sizeof parsed->error_sign, "%.*s", (int)sign.length,
                 sign.bytes);
    }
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

bool could_be_name(struct text word, enum meaning meaning) {
    return meaning == MEANS_NOTHING && word.length > 1 && !matches("...ed$|..ing$", word) &&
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
        token->label = LABEL_STATUS;
    } else if (is_name(parsed, index, key)) {
        token->form = FORM_NAME;
    }
}

static bool is_time(const struct parsed_line *parsed, size_t index) {
    const struct text text = text_at(parsed, index);
    const bool is_uptime =
        index == 1 && has_mark(parsed, 0, "[") && matches("^\\d+\\.\\d{3}", text);
    return (has_form(parsed, index, FORM_NUMBER) || has_form(parsed, index, FORM_ID)) &&
           (is_uptime || matches(TIME, text));
}

// A PID follows a word such as "pid", or ends a tag: "cron[7]", "I/Tag( 7):", "(app:7):" and
// "[host:7]".
static bool is_pid(const struct parsed_line *parsed, size_t index, enum meaning key) {
    const bool ends_tag = has_mark(parsed, index + 1, ")]") && index < HEADER_TOKENS &&
                          (has_mark(parsed, index - 1, ":") ||
                           (has_mark(parsed, index - 1, "[(") && has_mark(parsed, index + 2, ":") &&
                            (has_mark(parsed, index - 1, "[") || parsed->level != LEVEL_NONE)));
    return (key == MEANS_PROCESS || ends_tag) && matches(WHOLE_NUMBER, text_at(parsed, index));
}

static void set_status(struct parsed_line *parsed, size_t index, const struct token *from) {
    struct token *token = &parsed->tokens[index];
    token->label = LABEL_STATUS;
    if (!matches(SUCCESS, text_at(parsed, index))) {
        note_error_sign(
            parsed, text_slice(parsed->text, from->start, (size_t)token->start + token->length));
    }
}

static void label_value(struct parsed_line *parsed, size_t index) {
    struct token *token = &parsed->tokens[index];
    const struct text text = text_at(parsed, index);
    const struct token *key = key_of(parsed, index);
    const enum meaning meaning =
        key == NULL ? MEANS_NOTHING : meaning_of_ending(token_text(parsed->text, key));
    const bool is_integer =
        (token->form == FORM_NUMBER || token->form == FORM_POINTER) && !text_contains(text, '.');
    if (is_time(parsed, index)) {
        token->label = LABEL_PER_RUN;
        parsed->has_time |= index < HEADER_TOKENS;
    } else if (is_integer && (meaning == MEANS_STATUS || meaning == MEANS_STATE)) {
        token->label = LABEL_STATUS;
        // No state is known to be good or bad, unless it is negative or HTTP's.
        if (meaning == MEANS_STATUS || text.bytes[0] == '-' || matches(HTTP_STATUS, text)) {
            set_status(parsed, index, key);
        }
    } else if (is_pid(parsed, index, meaning) || matches(ADDRESS, text)) {
        token->label = LABEL_PER_RUN;
    } else if (token->form == FORM_ID && matches(NAME_WITH_PRIORITY, text)) {
        token->label = LABEL_STATUS;
    }
    if (token->form == FORM_ID || token->form == FORM_PATH) {
        note_error_sign(parsed, error_words_in(text));
    }
}

// An access log names no key. Its status is the first number after the request that could be one,
// or else the last before it.
static void find_http_status(struct parsed_line *parsed) {
    bool is_request = false;
    size_t found = 0;
    for (size_t i = 0; i < parsed->count; i++) {
        const struct token *token = &parsed->tokens[i];
        const struct text text = text_at(parsed, i);
        is_request |= text_starts_with(text, "HTTP/") ||
                      (token->meaning == MEANS_METHOD && isupper((unsigned char)text.bytes[1]));
        if (token->length == strlen("200") && token->label != LABEL_PER_RUN &&
            token->form == FORM_NUMBER && matches(HTTP_STATUS, text)) {
            found = i + 1;
            if (is_request) {
                break;
            }
        }
    }
    if (is_request && found > 0) {
        set_status(parsed, found - 1, &parsed->tokens[found - 1]);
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

// Makes one token of what stands in the brackets that open at `open`, unless that holds a level or
// a status.
static void join_bracketed(struct parsed_line *parsed, size_t open) {
    size_t close = open + 1;
    for (int depth = 0; depth > 0 || !has_mark(parsed, close, "]"); close++) {
        const struct token *token = &parsed->tokens[close];
        depth += has_mark(parsed, close, "[") - has_mark(parsed, close, "]");
        if (token_ends_line(token) || token->label == LABEL_LEVEL || token->label == LABEL_STATUS) {
            return;
        }
    }
    if (close > open + 2) {
        struct token *field = &parsed->tokens[open + 1];
        const struct token *last = &parsed->tokens[close - 1];
        *field = (struct token){field->start, (uint16_t)(last->start + last->length - field->start),
                                field->gap, .form = FORM_FIELD};
        memmove(field + 1, last + 1, (parsed->count - close) * sizeof *field);
        parsed->count -= (size_t)(last - field);
        note_error_sign(parsed, error_words_in(token_text(parsed->text, field)));
    }
}

// The brackets beside a level name a thread, as in "INFO [pool 2 worker]". They hold any number of
// words. Brackets around the time are not those.
static void join_thread_field(struct parsed_line *parsed, size_t level) {
    const bool has_logger = text_contains(text_at(parsed, level + 1), '.');
    size_t open = level + 1 + has_logger;
    if (!has_mark(parsed, open, "[")) {
        open = 1;
        while (open < level &&
               !(has_mark(parsed, open, "[") && parsed->tokens[open + 1].label == LABEL_NONE)) {
            open++;
        }
    }
    if (has_mark(parsed, open, "[")) {
        join_bracketed(parsed, open);
    }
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
    if (marker.level != LEVEL_NONE && matches("^[A-Za-z]\\d+$", marker.text)) {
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
        struct token *token = &parsed->tokens[i];
        if (token->label == LABEL_LEVEL && isdigit((unsigned char)marker.text.bytes[0])) {
            // One rule can list several priorities, such as "<6>" and "<7>".
            token->form = FORM_NUMBER;
            token->label = LABEL_STATUS;
        } else if (token->label == LABEL_LEVEL) {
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

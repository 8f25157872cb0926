#include "cli/suggest/levels.h"

#include <syslog.h>

// In a Kubernetes node's "stderr F text", F says that the line is whole.
static bool is_container_flag(const struct parsed_line *parsed, size_t index) {
    return index == 2 && (text_equals(parsed_text(parsed, 1), "stdout") ||
                          text_equals(parsed_text(parsed, 1), "stderr"));
}

static bool is_level(const struct parsed_line *parsed, size_t index) {
    const struct text word = parsed_text(parsed, index);
    const bool is_set_off =
        parsed_has_mark(parsed, index - 1, "[<=\"|.") || parsed_has_mark(parsed, index + 1, ":]|,");
    if (word.length > 1) {
        return parsed->tokens[index].meaning == MEANS_LEVEL &&
               (is_set_off || isupper((unsigned char)word.bytes[1]) || parsed->has_time);
    }
    if (index >= HEADER_TOKENS || parsed->has_level || is_container_flag(parsed, index)) {
        return false;
    }
    const char letter = word.bytes[0];
    const bool is_in_place = parsed->has_time || is_set_off;
    const bool is_bracketed =
        parsed_has_mark(parsed, index - 1, "[") && parsed_has_mark(parsed, index + 1, "]");
    return is_one_of(letter, "EF") || (is_one_of(letter, "VDWT") && (is_in_place || index == 0)) ||
           (is_one_of(letter, "IAC") && (is_in_place || parsed->tokens[index + 1].gap == 0)) ||
           (is_one_of(letter, "efX") && is_bracketed);
}

static bool follows_word(const struct parsed_line *parsed, size_t index) {
    for (size_t i = 0; i < index; i++) {
        if (parsed_has_form(parsed, i, FORM_WORD)) {
            return true;
        }
    }
    return false;
}

// A is logcat's assert, and C is critical, but not in "app: A new client" or "core at 40 C".
static bool is_grave_letter(const struct parsed_line *parsed, size_t index) {
    const char letter = parsed_text(parsed, index).bytes[0];
    if (!is_one_of(letter, "AC")) {
        return is_one_of(letter, "EFefX");
    }
    const bool is_glogs =
        parsed_has_form(parsed, index + 1, FORM_NUMBER) && parsed->tokens[index + 1].gap == 0;
    return is_glogs || parsed_has_mark(parsed, index + 1, "]/") || !follows_word(parsed, index) ||
           parsed_has_form(parsed, index - 1, FORM_PATH);
}

bool levels_read_word(struct parsed_line *parsed, size_t index) {
    if (!is_level(parsed, index)) {
        return false;
    }
    parsed->tokens[index].label = LABEL_LEVEL;
    parsed->has_level = true;
    if (parsed->tokens[index].length == 1 && is_grave_letter(parsed, index)) {
        parsed_note_error(parsed, parsed_text(parsed, index));
    }
    return true;
}

// The digits of a syslog priority, or nothing: "<3>" before a message, "level=3", /dev/kmsg's
// "3,17,5120,-;" and a network device's "%LINK-3-UPDOWN".
static struct text priority_in(const struct parsed_line *parsed, size_t index) {
    const struct text text = parsed_text(parsed, index);
    if (parsed_has_mark(parsed, index - 1, "<") && parsed_has_mark(parsed, index + 1, ">")) {
        const bool starts_message = index == 1 || parsed_has_mark(parsed, index - 2, ":]");
        return starts_message && is_whole_number(text) ? text : text_of("");
    }
    if (index >= 2 && parsed_has_mark(parsed, index - 1, "=") && text.length == 1) {
        const struct text key = parsed_text(parsed, index - 2);
        return text_equals(key, "level") || text_equals(key, "severity") ? text : text_of("");
    }
    if (index == 0 && parsed_has_mark(parsed, 1, ",") && parsed_has_mark(parsed, 3, ";")) {
        return text_slice(text, 0, leading_digits(text));
    }
    if (parsed_has_mark(parsed, index - 1, "%") && parsed_has_mark(parsed, index + 1, ":")) {
        for (size_t at = 1; at + 3 < text.length; at++) {
            if (has_shape(text_slice(text, at, at + 3), "-9-")) {
                return text_slice(text, at + 1, at + 2);
            }
        }
    }
    return text_of("");
}

bool levels_read_priority(struct parsed_line *parsed, size_t index) {
    const struct text digits = priority_in(parsed, index);
    if (digits.length == 0) {
        return false;
    }
    unsigned priority = 0;
    for (size_t i = 0; i < digits.length; i++) {
        priority = priority * 10 + (unsigned)(digits.bytes[i] - '0');
    }
    if (LOG_PRI(priority) <= LOG_ERR) {
        char cause[ERROR_SIGN_BYTES];
        snprintf(cause, sizeof cause, "priority %u", LOG_PRI(priority));
        parsed_note_error(parsed, text_of(cause));
    }
    return true;
}

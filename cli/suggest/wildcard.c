#include "cli/suggest/wildcard.h"

#include "cli/printable.h"

#include <stdlib.h>
#include <wchar.h>
#include <wctype.h>

enum {
    NUMERIC_FORMS = 1U << FORM_NUMBER | 1U << FORM_HEX,
    FORMS_WITH_DIGIT = NUMERIC_FORMS | 1U << FORM_POINTER | 1U << FORM_ID,
};

// For a word that nothing but its variety shows to be a name.
static const char NO_LEVEL[] = "(?!(?i)err|fa[it]|crit)";

struct choices {
    struct buffer text; // joined by '|'
    size_t count;
};

// The length of the first character, or 0 if a reader could not see it or take it for a space.
static size_t visible_length(struct text text) {
    static const wchar_t BLANK_BUT_WIDE[] = L"\u00a0\u00ad\u115f\u2007\u202f\u2800\u3164";
    const size_t length = printable_length(text);
    wchar_t character = 0;
    if (length <= 1 || mbtowc(&character, text.bytes, length) < 0) {
        return length;
    }
    const bool is_blank = iswspace((wint_t)character) || wcschr(BLANK_BUT_WIDE, character) != NULL;
    return is_blank || wcwidth(character) < 1 ? 0 : length;
}

bool wildcard_needs_escapes(struct text text) {
    for (size_t length; text.length > 0; text = text_from(text, length)) {
        length = visible_length(text);
        if (length == 0) {
            return true;
        }
    }
    return false;
}

void wildcard_write_literal(struct text text, struct buffer *regex) {
    while (text.length > 0) {
        size_t length = visible_length(text);
        if (length == 0 || text.bytes[0] == '\\') {
            char escape[sizeof "\\xff"];
            snprintf(escape, sizeof escape, "\\x%02x", (unsigned char)text.bytes[0]);
            buffer_append_string(regex, escape);
            length = 1;
        } else {
            buffer_append_string(regex, is_one_of(text.bytes[0], "^$.[]|()?*+{}\"") ? "\\" : "");
            buffer_append(regex, text_slice(text, 0, length));
        }
        text = text_from(text, length);
    }
}

static void write_set(const char *members, uint16_t marks, struct buffer *regex) {
    const bool needs_brackets = marks != 0 || strlen(members) > strlen("\\d");
    buffer_append_string(regex, needs_brackets ? "[" : "");
    buffer_append_string(regex, members);
    for (const char *mark = VALUE_MARKS; *mark != '\0'; mark++) {
        if ((marks & bit_of_mark(*mark)) != 0) {
            buffer_append_byte(regex, *mark);
        }
    }
    buffer_append_string(regex, needs_brackets ? "]" : "");
}

void wildcard_write_class(const char *members, uint16_t marks, struct buffer *regex) {
    write_set(members, marks, regex);
    buffer_append_byte(regex, '+');
}

static struct buffer *next_choice(struct choices *choices) {
    buffer_append_string(&choices->text, choices->count++ > 0 ? "|" : "");
    return &choices->text;
}

// "blk_7" becomes "blk_\d+".
static void write_with_any_numbers(const struct column *column, struct text text,
                                   struct buffer *regex) {
    size_t written = 0;
    for (size_t at = 0; at < text.length; at++) {
        const size_t length = number_length(text_from(text, at));
        if (length == 0) {
            continue;
        }
        const struct text before = text_slice(text, written, at);
        const bool has_sign = at > 0 && is_inner_sign(text, at - 1);
        wildcard_write_literal(text_slice(before, 0, before.length - has_sign), regex);
        const bool may_have_sign = has_sign || (column->has_sign && at > 0 &&
                                                is_one_of(text.bytes[at - 1], BEFORE_INNER_SIGN));
        buffer_append_string(regex, may_have_sign ? "-?" : "");
        buffer_append_string(regex, column->has_fraction ? "[\\d.]+" : "\\d+");
        written = at + length;
        at = written - 1;
    }
    wildcard_write_literal(text_from(text, written), regex);
}

static void write_byte_of_run(const struct column *column, char closing_mark,
                              struct buffer *regex) {
    if (closing_mark == '\0') {
        buffer_append_string(regex, "\\S");
    } else if ((column->marks & bit_of_mark(closing_mark)) != 0) {
        write_set("\\w\\x80-\\xff", column->marks, regex);
    } else {
        buffer_append_string(regex, "[^\\s");
        wildcard_write_literal((struct text){&closing_mark, 1}, regex);
        buffer_append_byte(regex, ']');
    }
}

// A run of anything but blanks, with `needed` in it unless that is NULL. "\S*\d\S*" would try
// every digit of every such run before it let another line pass.
static void write_run(const struct column *column, const char *needed, char closing_mark,
                      struct buffer *regex) {
    if (needed != NULL) {
        buffer_append_string(regex, "(?=");
        write_byte_of_run(column, closing_mark, regex);
        buffer_append_byte(regex, '*');
        buffer_append_string(regex, needed);
        buffer_append_byte(regex, ')');
    }
    write_byte_of_run(column, closing_mark, regex);
    buffer_append_byte(regex, '+');
}

// None of these takes a plain word, as "open /a/b" must not take "open failed".
static void add_values(const struct column *column, char closing_mark, struct choices *choices) {
    const unsigned with_digit = column->forms & FORMS_WITH_DIGIT;
    if (column_has_form(column, FORM_PATH)) {
        write_run(column, with_digit != 0 ? "(?:\\d|[/.]\\w)" : "[/.]\\S", closing_mark,
                  next_choice(choices));
    } else if (with_digit == 1U << FORM_POINTER) {
        buffer_append_string(next_choice(choices), "0x\\w+");
    } else if ((with_digit & ~(unsigned)NUMERIC_FORMS) != 0) {
        write_run(column, "\\d", closing_mark, next_choice(choices));
    } else if (with_digit != 0) {
        buffer_append_string(next_choice(choices), column->has_sign ? "[-+]?" : "");
        wildcard_write_class(column_has_form(column, FORM_HEX) ? "\\da-fA-F" : "\\d", column->marks,
                             &choices->text);
    }
    if (column_has_form(column, FORM_CALENDAR)) {
        buffer_append_string(next_choice(choices), "[A-Z]\\w+");
    }
    if (column_has_form(column, FORM_DASH)) {
        buffer_append_string(next_choice(choices), "-");
    }
}

static void add_listed(const struct column *column, struct choices *choices) {
    for (const char *rest = column->choices ?: ""; *rest != '\0';) {
        const struct text choice = choices_next(&rest);
        if (column_is_status(column)) {
            wildcard_write_literal(choice, next_choice(choices));
        } else {
            write_with_any_numbers(column, choice, next_choice(choices));
        }
    }
}

static void add_choices(const struct column *column, struct text first, char closing_mark,
                        struct choices *choices) {
    const unsigned spelt_forms =
        1U << FORM_ID | 1U << FORM_PATH | 1U << FORM_MEASURE | 1U << FORM_FIELD;
    const bool is_keyed_name = column_has_form(column, FORM_NAME);
    if (column_is_status(column) && !column->has_too_many) {
        add_listed(column, choices);
    } else if (!column->letters_varied && (column->forms & spelt_forms) != 0) {
        write_with_any_numbers(column, first, next_choice(choices));
    } else if (column_has_form(column, FORM_FIELD)) {
        buffer_append_string(next_choice(choices), NO_LEVEL);
        buffer_append_string(&choices->text, column->has_bracket ? ".+?" : "[^]]+");
    } else if (is_keyed_name || (column->has_too_many && column_has_form(column, FORM_WORD))) {
        buffer_append_string(next_choice(choices), is_keyed_name ? "" : NO_LEVEL);
        write_run(column, NULL, closing_mark, &choices->text);
    } else {
        add_values(column, closing_mark, choices);
        if (!column->has_too_many) {
            add_listed(column, choices);
        } else if (column_has_form(column, FORM_MEASURE)) {
            buffer_append_string(next_choice(choices), "<?[\\d.]+ ?\\w+(?: \\([\\d.]+ ?\\w+\\))?");
        }
    }
}

void wildcard_write(const struct column *column, struct text example, char closing_mark,
                    struct buffer *regex) {
    struct choices choices = {0};
    add_choices(column, token_text(example, &column->token), closing_mark, &choices);
    const bool is_optional = column_has_form(column, FORM_EMPTY);
    const bool needs_group = choices.count > 1 || is_optional;
    buffer_append_string(regex, needs_group ? "(?:" : "");
    buffer_append(regex, buffer_text(&choices.text));
    buffer_append_string(regex, needs_group ? ")" : "");
    buffer_append_string(regex, is_optional ? "?" : "");
    regex->failed |= choices.text.failed;
    buffer_free(&choices.text);
}

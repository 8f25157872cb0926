#include "cli/suggest/pattern.h"

#include "cli/printable.h"
#include "match/line.h"

#include <ctype.h>

enum {
    NUMERIC_FORMS = 1U << FORM_NUMBER | 1U << FORM_HEX,
    FORMS_WITH_DIGIT = NUMERIC_FORMS | 1U << FORM_POINTER | 1U << FORM_ID,
    NAME_FORMS = 1U << FORM_ID | 1U << FORM_PATH,
};

// Starts a wildcard that takes plain words, so that it does not take "error", "failed" and the
// like.
static const char NO_ERROR_WORD[] = "(?!(?i)err|fa[it]|crit)";

struct alternatives {
    struct buffer text; // joined by '|'
    size_t count;
};

void pattern_write_literal(struct text text, struct buffer *regex) {
    while (text.length > 0) {
        size_t length = printable_length(text);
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

static void write_class(const char *members, uint16_t marks, struct buffer *regex) {
    write_set(members, marks, regex);
    buffer_append_byte(regex, '+');
}

static struct buffer *next_alternative(struct alternatives *alternatives) {
    buffer_append_string(&alternatives->text, alternatives->count++ > 0 ? "|" : "");
    return &alternatives->text;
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
        pattern_write_literal(text_slice(before, 0, before.length - has_sign), regex);
        const bool may_have_sign = has_sign || (column->has_sign && at > 0 &&
                                                is_one_of(text.bytes[at - 1], BEFORE_INNER_SIGN));
        buffer_append_string(regex, may_have_sign ? "-?" : "");
        buffer_append_string(regex, column->has_fraction ? "[\\d.]+" : "\\d+");
        written = at + length;
        at = written - 1;
    }
    pattern_write_literal(text_from(text, written), regex);
}

static void write_byte_of_run(const struct column *column, char closing_mark,
                              struct buffer *regex) {
    if (closing_mark == '\0') {
        buffer_append_string(regex, "\\S");
    } else if ((column->marks & bit_of_mark(closing_mark)) != 0) {
        write_set("\\w\\x80-\\xff", column->marks, regex);
    } else {
        buffer_append_string(regex, "[^\\s");
        pattern_write_literal((struct text){&closing_mark, 1}, regex);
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
static void add_values(const struct column *column, char closing_mark,
                       struct alternatives *alternatives) {
    const unsigned with_digit = column->forms & FORMS_WITH_DIGIT;
    if (column_has_form(column, FORM_PATH)) {
        write_run(column, with_digit != 0 ? "(?:\\d|[/.]\\w)" : "[/.]\\S", closing_mark,
                  next_alternative(alternatives));
    } else if (with_digit == 1U << FORM_POINTER) {
        buffer_append_string(next_alternative(alternatives), "0x\\w+");
    } else if ((with_digit & ~(unsigned)NUMERIC_FORMS) != 0) {
        write_run(column, "\\d", closing_mark, next_alternative(alternatives));
    } else if (with_digit != 0) {
        buffer_append_string(next_alternative(alternatives), column->has_sign ? "[-+]?" : "");
        write_class(column_has_form(column, FORM_HEX) ? "\\da-fA-F" : "\\d", column->marks,
                    &alternatives->text);
    }
    if (column_has_form(column, FORM_CALENDAR)) {
        buffer_append_string(next_alternative(alternatives), "[A-Z]\\w+");
    }
    if (column_has_form(column, FORM_DASH)) {
        buffer_append_string(next_alternative(alternatives), "-");
    }
}

static void add_listed(const struct column *column, struct alternatives *alternatives) {
    for (const char *rest = column->choices ?: ""; *rest != '\0';) {
        const struct text choice = choices_next(&rest);
        if (column_is_status(column)) {
            pattern_write_literal(choice, next_alternative(alternatives));
        } else {
            write_with_any_numbers(column, choice, next_alternative(alternatives));
        }
    }
}

static void add_alternatives(const struct column *column, struct text first, char closing_mark,
                             struct alternatives *alternatives) {
    const unsigned spelt_forms = NAME_FORMS | 1U << FORM_MEASURE | 1U << FORM_FIELD;
    const bool is_keyed_name = column_has_form(column, FORM_NAME);
    if (column_is_status(column) && !column->has_too_many) {
        add_listed(column, alternatives);
    } else if (!column->letters_varied && (column->forms & spelt_forms) != 0) {
        write_with_any_numbers(column, first, next_alternative(alternatives));
    } else if (column_has_form(column, FORM_FIELD)) {
        buffer_append_string(next_alternative(alternatives), NO_ERROR_WORD);
        buffer_append_string(&alternatives->text, column->has_bracket ? ".+?" : "[^]]+");
    } else if (is_keyed_name || (column->has_too_many && column_has_form(column, FORM_WORD))) {
        buffer_append_string(next_alternative(alternatives), is_keyed_name ? "" : NO_ERROR_WORD);
        write_run(column, NULL, closing_mark, &alternatives->text);
    } else {
        add_values(column, closing_mark, alternatives);
        if (!column->has_too_many) {
            add_listed(column, alternatives);
        } else if (column_has_form(column, FORM_MEASURE)) {
            buffer_append_string(next_alternative(alternatives),
                                 "<?[\\d.]+ ?\\w+(?: \\([\\d.]+ ?\\w+\\))?");
        }
    }
}

// The wildcard does not reach past `closing_mark`, unless that is '\0'.
static void write_wildcard(const struct column *column, struct text example, char closing_mark,
                           struct buffer *regex) {
    struct alternatives alternatives = {0};
    add_alternatives(column, token_text(example, &column->token), closing_mark, &alternatives);
    const bool is_optional = column_has_form(column, FORM_EMPTY);
    const bool needs_group = alternatives.count > 1 || is_optional;
    buffer_append_string(regex, needs_group ? "(?:" : "");
    buffer_append(regex, buffer_text(&alternatives.text));
    buffer_append_string(regex, needs_group ? ")" : "");
    buffer_append_string(regex, is_optional ? "?" : "");
    regex->failed |= alternatives.text.failed;
    buffer_free(&alternatives.text);
}

struct line_template group_line_at(const struct group *group, size_t index) {
    struct line_template line = {.example = group->example, .columns = group->columns};
    struct text rest = group->example;
    for (size_t i = 0; i <= index; i++) {
        line.columns += line.count;
        for (line.count = 1; !token_ends_line(&line.columns[line.count - 1].token);) {
            line.count++;
        }
        const struct line first = line_first(rest);
        line.text = text_slice(rest, 0, first.body);
        rest = text_from(rest, first.bytes.length);
    }
    return line;
}

static bool is_mark_at(struct line_template line, size_t index, const char *marks) {
    return index < line.count && token_is_mark(line.example, &line.columns[index].token, marks);
}

static void write_gap(struct line_template line, const struct column *column,
                      struct buffer *regex) {
    const struct text gap = text_slice(
        line.example, (size_t)column->token.start - column->token.gap, column->token.start);
    if (column->gap_varied) {
        buffer_append_string(regex, column->gap_was_absent ? "\\s*" : "\\s+");
    } else if (gap.length > 0) {
        buffer_append_string(regex, text_equals(gap, " ") ? " " : "\\s+");
    }
}

static bool is_per_run_number(const struct column *column) {
    return column->token.label == LABEL_PER_RUN && column->forms == 1U << FORM_NUMBER &&
           !column->has_sign;
}

// A date, a time and a PID in a row are one class. Returns the index after them.
static size_t write_per_run_numbers(struct line_template line, size_t start, struct buffer *regex) {
    uint16_t marks = 0;
    size_t end = start;

    for (; is_per_run_number(&line.columns[end]); end++) {
        marks |= line.columns[end].marks;
    }
    // Tomorrow's day of the month, uptime or logcat PID may be padded differently.
    const bool is_bracketed = is_mark_at(line, start - 1, start == 1 ? "[(" : "(");
    const bool follows_month = start > 0 && line.columns[start - 1].token.form == FORM_CALENDAR;
    if (!is_bracketed && !follows_month) {
        write_gap(line, &line.columns[start], regex);
    }
    const bool has_blanks = is_bracketed || follows_month || end - start > 1;
    write_class(has_blanks ? "\\d\\s" : "\\d", marks, regex);
    return end;
}

// Where no blank ends a value, as in JSON, the mark after it must.
static char closing_mark(struct line_template line, size_t index) {
    const struct column *next = &line.columns[index + 1];
    if (!is_mark_at(line, index + 1, "\"',;|=:()[]{}<>") || next->token.gap > 0) {
        return '\0';
    }
    const bool is_crowded = next[1].token.gap == 0 && !token_ends_line(&next[1].token);
    if (!is_crowded) {
        return '\0';
    }
    return line.example.bytes[next->token.start];
}

static bool is_acronym(struct text text) {
    for (size_t i = 0; i < text.length; i++) {
        if (islower((unsigned char)text.bytes[i])) {
            return false;
        }
    }
    return isupper((unsigned char)text.bytes[0]);
}

// Returns the column as it would be if its value had varied in every way that its form allows. A
// function's name, a source file or an acronym such as HDF5 tells messages apart, and keeps its
// letters.
static struct column widened(struct line_template line, size_t index) {
    struct column column = line.columns[index];
    const enum form form = column.token.form;
    const struct text text = token_text(line.example, &column.token);
    const bool is_function = form == FORM_ID && is_mark_at(line, index + 1, "(") &&
                             line.columns[index + 1].token.gap == 0;
    if (!token_is_value(&column.token) || column_is_status(&column) || form == FORM_EMPTY ||
        is_function) {
        return column;
    }
    column.has_varied = true;
    if (!is_source_file(text) && !(form == FORM_ID && is_acronym(text))) {
        column.letters_varied = true;
        column.has_too_many |= form == FORM_MEASURE;
        column.forms |= (column.forms & NAME_FORMS) != 0 ? NAME_FORMS : 0;
    }
    return column;
}

void pattern_write(struct line_template line, bool widens, struct buffer *regex) {
    for (size_t i = 0; i < line.count;) {
        if (is_per_run_number(&line.columns[i])) {
            i = write_per_run_numbers(line, i, regex);
            continue;
        }
        const struct column column = widens ? widened(line, i) : line.columns[i];
        write_gap(line, &column, regex);
        if (token_ends_line(&column.token)) {
            buffer_append_string(regex, column.token.form == FORM_END ? "$" : "");
        } else if (!column.has_varied && column.token.label != LABEL_PER_RUN) {
            pattern_write_literal(token_text(line.example, &column.token), regex);
        } else {
            write_wildcard(&column, line.example, closing_mark(line, i), regex);
        }
        i++;
    }
}

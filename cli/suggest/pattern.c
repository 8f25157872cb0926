#include "cli/suggest/pattern.h"

#include "cli/printable.h"

enum {
    NUMERIC_FORMS = 1U << FORM_NUMBER | 1U << FORM_HEX,
    FORMS_WITH_DIGIT = NUMERIC_FORMS | 1U << FORM_POINTER | 1U << FORM_ID,
    NAME_FORMS = 1U << FORM_ID | 1U << FORM_PATH,
    FORMS_WITH_LETTERS = NAME_FORMS | 1U << FORM_MEASURE | 1U << FORM_FIELD,
};

void pattern_write_literal(FILE *out, struct text text) {
    while (text.length > 0) {
        const size_t length = printable_length(text);
        if (length == 0 || text.bytes[0] == '\\') {
            fprintf(out, "\\x%02x", (unsigned char)text.bytes[0]);
        } else {
            const bool is_special = is_one_of(text.bytes[0], "^$.[]|()?*+{}\"");
            fprintf(out, "%s%.*s", is_special ? "\\" : "", (int)length, text.bytes);
        }
        text = text_from(text, length ?: 1);
    }
}

// Writes a class of these members and of the marks that the column has held.
static void write_class(FILE *out, const char *members, const struct column *column) {
    const bool needs_brackets = column->marks != 0 || strlen(members) > strlen("\\d");
    fprintf(out, "%s%s", needs_brackets ? "[" : "", members);
    for (const char *mark = VALUE_MARKS; *mark != '\0'; mark++) {
        if (column_has_mark(column, *mark)) {
            fputc(*mark, out);
        }
    }
    fputs(needs_brackets ? "]" : "", out);
}

// "blk_7" becomes "blk_\d+".
static void write_with_any_numbers(FILE *out, const struct column *column, struct text text) {
    size_t written = 0;
    for (size_t at = 0; at < text.length; at++) {
        const size_t end = end_of_number(text, at);
        if (end > at) {
            const bool may_have_sign = column_has_mark(column, '-') && at > 0 &&
                                       is_one_of(text.bytes[at - 1], BEFORE_INNER_SIGN);
            pattern_write_literal(out, text_slice(text, written, at));
            fprintf(out, "%s%s", may_have_sign ? "-?" : "",
                    column->has_fraction ? "[\\d.]+" : "\\d+");
            written = end;
            at = end - 1;
        }
    }
    pattern_write_literal(out, text_from(text, written));
}

// Writes a class for the bytes of a value. Where no blank ends the value, as in JSON, the mark
// after it must.
static void write_value_class(FILE *out, const struct group *group, size_t position) {
    const struct column *column = &group->columns[position];
    if (!group_has_mark(group, position + 1, "\"',;|=:()[]{}<>") || column[1].token.gap > 0 ||
        column[2].token.gap > 0 || token_ends_line(&column[2].token)) {
        fputs("\\S", out);
        return;
    }
    const char *mark = &group->example.bytes[column[1].token.start];
    if (column_has_mark(column, *mark)) {
        write_class(out, "\\w\\x80-\\xff", column);
    } else {
        fputs("[^\\s", out);
        pattern_write_literal(out, (struct text){mark, 1});
        fputc(']', out);
    }
}

// Writes a wildcard for any value that has `needed` in it. "\S*\d\S*" would try every digit of
// every such value before it let another line pass.
static void write_value_with(FILE *out, const struct group *group, size_t position,
                             const char *needed) {
    fputs("(?=", out);
    write_value_class(out, group, position);
    fprintf(out, "*%s)", needed);
    write_value_class(out, group, position);
    fputc('+', out);
}

// None of these takes a plain word, as "open /a/b" must not take "open failed".
static void write_value(FILE *out, const struct group *group, size_t position,
                        const struct column *column) {
    const unsigned forms = column->forms;
    const unsigned with_digit = forms & FORMS_WITH_DIGIT;
    if ((forms & 1U << FORM_PATH) != 0) {
        write_value_with(out, group, position, with_digit != 0 ? "(?:\\d|[/.]\\w)" : "[/.]\\S");
    } else if (with_digit == 1U << FORM_POINTER) {
        fputs("0x\\w+", out);
    } else if ((with_digit & ~(unsigned)NUMERIC_FORMS) != 0) {
        write_value_with(out, group, position, "\\d");
    } else {
        const bool is_hex = (forms & 1U << FORM_HEX) != 0;
        write_class(out, is_hex ? "\\da-fA-F" : "\\d", column);
        fputc('+', out);
    }
}

// Writes a wildcard for each kind of value that was seen, and lists the words, statuses and units.
static void write_alternatives(FILE *out, const struct group *group, size_t position,
                               const struct column *column) {
    const bool is_listed = column_is_status(column) && !column->has_too_many;
    const bool has_value = !is_listed && (column->forms & (FORMS_WITH_DIGIT | NAME_FORMS)) != 0;
    const bool has_date = !is_listed && column_has_form(column, FORM_CALENDAR);
    const bool has_any_unit = column->has_too_many && column_has_form(column, FORM_MEASURE);
    const char *choices = column->choices != NULL && !column->has_too_many ? column->choices : "";
    const bool needs_group = has_value + has_date + has_any_unit > 1 || *choices != '\0';
    const char *separator = "";
    fputs(needs_group ? "(?:" : "", out);
    if (has_value) {
        write_value(out, group, position, column);
        separator = "|";
    }
    if (has_date) {
        fprintf(out, "%s[A-Z]\\w+", separator);
        separator = "|";
    }
    if (has_any_unit) {
        fprintf(out, "%s<?[\\d.]+ ?[^\\s\\d]+(?: \\([\\d.]+ ?\\w+\\))?", separator);
    }
    for (; *choices != '\0'; separator = "|") {
        fputs(separator, out);
        if (column_is_status(column)) {
            pattern_write_literal(out, choices_next(&choices));
        } else {
            write_with_any_numbers(out, column, choices_next(&choices));
        }
    }
    fputs(needs_group ? ")" : "", out);
}

// Returns the column as it would be if its value had varied in every way that its form allows. A
// function's name, a source file or an acronym such as HDF5 tells messages apart, and keeps its
// letters.
static struct column widened(const struct group *group, size_t position) {
    struct column column = group->columns[position];
    const struct text text = token_text(group->example, &column.token);
    const bool is_id = column.token.form == FORM_ID;
    const bool is_function = is_id && group_has_mark(group, position + 1, "(") &&
                             group->columns[position + 1].token.gap == 0;
    if (!token_is_value(&column.token) || column_is_status(&column) || is_function) {
        return column;
    }
    column.has_varied = true;
    // 999 may become 1,024 or 0.5, and 0.5 may become 1e-05. A count of -1 is news.
    if (column.token.form == FORM_NUMBER && column.token.label == LABEL_NONE) {
        column_add_marks(&column, column.has_fraction ? "e+-" : ".,");
    }
    if (!matches(SOURCE_FILE, text) && !(is_id && matches("^[A-Z][^a-z]*$", text))) {
        column.letters_varied = true;
        column.has_too_many |= column.token.form == FORM_MEASURE;
        column.forms |= (column.forms & NAME_FORMS) != 0 ? NAME_FORMS : 0;
    }
    return column;
}

static void write_token(FILE *out, const struct group *group, size_t position, bool widens) {
    const struct column column = widens ? widened(group, position) : group->columns[position];
    const struct text first = token_text(group->example, &column.token);
    const bool is_name = column_has_form(&column, FORM_NAME);
    if (token_ends_line(&column.token)) {
        fputs(column.token.form == FORM_END ? "$" : "", out);
    } else if (!column.has_varied && column.token.label != LABEL_PER_RUN) {
        pattern_write_literal(out, first);
    } else if (!column.letters_varied && (column.forms & FORMS_WITH_LETTERS) != 0 &&
               !column_is_status(&column)) {
        write_with_any_numbers(out, &column, first);
    } else if (column_has_form(&column, FORM_FIELD)) {
        fputs("(?!" ERROR_WORD_START ").+?", out);
    } else if (is_name || (column.has_too_many && column_has_form(&column, FORM_WORD))) {
        fputs(is_name ? "" : "(?!" ERROR_WORD_START ")", out);
        write_value_class(out, group, position);
        fputc('+', out);
    } else {
        write_alternatives(out, group, position, &column);
    }
}

static void write_gap(FILE *out, const struct group *group, size_t position) {
    const struct column *column = &group->columns[position];
    const struct token *token = &column->token;
    // Tomorrow's day of the month, uptime or PID may be padded differently, and a caret under a
    // quoted line may stand anywhere.
    const bool may_be_padded = token->label == LABEL_PER_RUN && token->form == FORM_NUMBER;
    if (group_has_mark(group, position, "^") || (column->gap_varied && column->gap_was_absent) ||
        (may_be_padded && group_has_mark(group, position - 1, "[("))) {
        fputs("\\s*", out);
    } else if (token->gap > 0) {
        const bool is_space = token->gap == 1 && group->example.bytes[token->start - 1] == ' ';
        fputs(is_space && !column->gap_varied && !may_be_padded ? " " : "\\s+", out);
    }
}

void pattern_write(FILE *out, const struct group *group, size_t index, bool widens, size_t stop) {
    size_t position = 0;
    for (; index > 0; position++) {
        index -= token_ends_line(&group->columns[position].token);
    }
    for (bool is_optional = false, has_ended = false; !has_ended; position++) {
        const struct column *column = &group->columns[position];
        if (column->is_optional != is_optional) {
            is_optional = column->is_optional;
            fputs(is_optional ? "(?:" : ")?", out);
        }
        write_gap(out, group, position);
        if (column->token.start >= stop && column->token.length > 0 && !is_optional) {
            fputs("(?!.*\\b" ERROR_WORD_START ")", out);
            return;
        }
        write_token(out, group, position, widens);
        has_ended = token_ends_line(&column->token);
    }
}

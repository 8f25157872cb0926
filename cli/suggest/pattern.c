#include "cli/suggest/pattern.h"

#include "cli/suggest/wildcard.h"

// A shorter text may well turn up inside another message.
enum {
    TELLING_WORDS = 5,
    TELLING_WORDS_IF_CLOSED = 4, // by a tag before them, or a full stop after
};

struct group_line group_line_at(const struct group *group, size_t index) {
    struct group_line line = {group->example, group->columns, 0};
    for (size_t i = 0; i <= index; i++) {
        line.columns += line.count;
        for (line.count = 1; !token_ends_line(&line.columns[line.count - 1].token);) {
            line.count++;
        }
    }
    return line;
}

static bool is_mark_at(struct group_line line, size_t index, const char *marks) {
    return index < line.count && token_is_mark(line.example, &line.columns[index].token, marks);
}

static void write_gap(struct group_line line, const struct column *column, struct buffer *regex) {
    const struct text gap = text_slice(
        line.example, (size_t)column->token.start - column->token.gap, column->token.start);
    if ((column->gaps & GAP_VARIED) != 0) {
        buffer_append_string(regex, (column->gaps & GAP_ABSENT) != 0 ? "\\s*" : "\\s+");
    } else if (gap.length > 0) {
        buffer_append_string(regex, text_equals(gap, " ") ? " " : "\\s+");
    }
}

static bool is_per_run_number(const struct column *column) {
    return column->token.label == LABEL_PER_RUN && column->forms == 1U << FORM_NUMBER &&
           !column->has_sign;
}

// A date, a time and a PID in a row are one class. Returns how many columns that took.
static size_t write_per_run_numbers(struct group_line line, size_t start, struct buffer *regex) {
    uint16_t marks = 0;
    size_t end = start;
    const bool is_optional = line.columns[start].is_optional;
    for (; is_per_run_number(&line.columns[end]) && line.columns[end].is_optional == is_optional;
         end++) {
        marks |= line.columns[end].marks;
    }
    // Tomorrow's day of the month, uptime or logcat PID may be padded differently.
    const bool is_bracketed = is_mark_at(line, start - 1, start == 1 ? "[(" : "(");
    const bool follows_month = start > 0 && line.columns[start - 1].token.form == FORM_CALENDAR;
    if (!is_bracketed && !follows_month) {
        write_gap(line, &line.columns[start], regex);
    }
    const bool has_blanks = is_bracketed || follows_month || end - start > 1;
    wildcard_write_class(has_blanks ? "\\d\\s" : "\\d", marks, regex);
    return end - start;
}

// Where no blank ends a value, as in JSON, the mark after it must.
static char closing_mark(struct group_line line, size_t index) {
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

// Returns how many columns that took.
static size_t write_next(struct group_line line, size_t index, struct buffer *regex) {
    const struct column *column = &line.columns[index];
    if (is_per_run_number(column)) {
        return write_per_run_numbers(line, index, regex);
    }
    write_gap(line, column, regex);
    if (token_ends_line(&column->token)) {
        buffer_append_string(regex, column->token.form == FORM_END ? "$" : "");
    } else if (column_is_literal(column)) {
        wildcard_write_literal(token_text(line.example, &column->token), regex);
    } else {
        wildcard_write(column, line.example, closing_mark(line, index), regex);
    }
    return 1;
}

void pattern_write(struct group_line line, struct buffer *regex) {
    bool is_in_optional = false;
    for (size_t i = 0; i < line.count; i += write_next(line, i, regex)) {
        if (line.columns[i].is_optional != is_in_optional) {
            buffer_append_string(regex, is_in_optional ? ")?" : "(?:");
            is_in_optional = !is_in_optional;
        }
    }
}

// After "Loading the model" or "status 0" there may be more to come.
static bool may_go_on(struct group_line line, size_t start) {
    const struct token *last = &line.columns[line.count - 2].token;
    if (is_mark_at(line, line.count - 2, ".!") && last->length == 1) {
        return token_is_value(&line.columns[line.count - 3].token);
    }
    for (size_t i = start; i < line.count; i++) {
        const struct token *token = &line.columns[i].token;
        const struct text word = token_text(line.example, token);
        const bool starts_clause = i == start || line.columns[i - 1].token.form != FORM_WORD ||
                                   line.columns[i - 1].token.label == LABEL_LEVEL;
        if (starts_clause && token->label != LABEL_LEVEL && word.length > strlen("ing") &&
            text_equals(text_from(word, word.length - strlen("ing")), "ing")) {
            return true;
        }
    }
    return last->form != FORM_WORD || last->label != LABEL_NONE;
}

struct text pattern_telling_text(struct group_line line) {
    size_t start = 0;
    while (line.columns[start].token.label == LABEL_PER_RUN) {
        start++;
    }
    size_t words = 0;
    bool is_closed = is_mark_at(line, line.count - 2, ".!");
    for (size_t i = start; i < line.count; i++) {
        const struct column *column = &line.columns[i];
        if (!column_is_literal(column) || column->is_optional || (column->gaps & GAP_VARIED) != 0 ||
            column->token.form == FORM_REST) {
            return text_of("");
        }
        words += column->token.form == FORM_WORD;
        is_closed |= is_mark_at(line, i, ":]");
    }
    if (words < (is_closed ? TELLING_WORDS_IF_CLOSED : TELLING_WORDS) || may_go_on(line, start)) {
        return text_of("");
    }
    const struct text text = text_slice(line.example, line.columns[start].token.start,
                                        line.columns[line.count - 1].token.start);
    return wildcard_needs_escapes(text) ? text_of("") : text;
}

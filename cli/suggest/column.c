#include "cli/suggest/column.h"

#include "cli/report.h"

#include <ctype.h>
#include <stdlib.h>

enum {
    MAX_CHOICES = 8,
    CHOICE_BYTES = 160, // for all of them
};

static bool is_digit_at(struct text text, size_t at) {
    return at < text.length && isdigit((unsigned char)text.bytes[at]);
}

size_t end_of_number(struct text value, size_t at) {
    const bool has_sign = at > 0 && is_digit_at(value, at + 1) && value.bytes[at] == '-' &&
                          is_one_of(value.bytes[at - 1], BEFORE_INNER_SIGN);
    size_t end = at + has_sign;
    while (is_digit_at(value, end) ||
           (end > at && is_digit_at(value, end + 1) && value.bytes[end] == '.')) {
        end++;
    }
    return end;
}

struct text choices_next(const char **choices) {
    const struct text choice = {*choices, strcspn(*choices, "\n")};
    *choices += choice.length + 1;
    return choice;
}

static bool differ_only_in_numbers(struct text one, struct text other) {
    size_t at = 0;
    size_t others_at = 0;
    while (at < one.length && others_at < other.length) {
        const size_t end = end_of_number(one, at);
        const size_t others_end = end_of_number(other, others_at);
        if (end > at && others_end > others_at) {
            at = end;
            others_at = others_end;
        } else if (one.bytes[at++] != other.bytes[others_at++]) {
            return false;
        }
    }
    return at == one.length && others_at == other.length;
}

static void add_choice(struct column *column, struct text text) {
    if (column->choices == NULL) {
        column->choices = calloc(1, CHOICE_BYTES);
        require_memory(column->choices != NULL);
    }
    size_t count = 0;
    const char *rest = column->choices;
    for (; *rest != '\0'; count++) {
        const struct text choice = choices_next(&rest);
        if (column_is_status(column) ? text_same(choice, text)
                                     : differ_only_in_numbers(choice, text)) {
            return;
        }
    }
    const size_t used = (size_t)(rest - column->choices);
    if (count == MAX_CHOICES || used + text.length + 1 >= CHOICE_BYTES) {
        column->has_too_many = true;
        return;
    }
    *(char *)mempcpy(column->choices + used, text.bytes, text.length) = '\n';
}

static void note_choice(struct column *column, enum form form, struct text text) {
    if (!column->has_too_many &&
        (column_is_status(column) || form == FORM_WORD || form == FORM_MEASURE)) {
        add_choice(column, text);
    }
}

void column_add_marks(struct column *column, const char *marks) {
    for (; *marks != '\0'; marks++) {
        column->marks |= (uint16_t)(1U << (strchr(VALUE_MARKS, *marks) - VALUE_MARKS));
    }
}

static void note_spelling(struct column *column, enum form form, struct text text) {
    column->forms |= (uint16_t)(1U << form);
    for (size_t i = 0; i < text.length; i++) {
        const char byte = text.bytes[i];
        const bool is_mark = form == FORM_NUMBER || ispunct((unsigned char)byte);
        if (is_mark && is_one_of(byte, VALUE_MARKS)) {
            column_add_marks(column, (char[]){byte, '\0'});
        }
        column->has_fraction |= byte == '.' && is_digit_at(text, i - 1) && is_digit_at(text, i + 1);
    }
}

static struct text gap_before(struct text line, const struct token *token) {
    return text_slice(line, (size_t)token->start - token->gap, token->start);
}

void column_begin(struct column *column, struct text example, const struct token *token) {
    *column = (struct column){.token = *token, .gap_was_absent = token->gap == 0};
    note_spelling(column, token->form, token_text(example, token));
}

void column_add(struct column *column, struct text example, const struct token *token,
                struct text line) {
    column->gap_varied |= !text_same(gap_before(line, token), gap_before(example, &column->token));
    column->gap_was_absent |= token->gap == 0;
    const struct text first = token_text(example, &column->token);
    const struct text text = token_text(line, token);
    if (text_same(first, text)) {
        return;
    }
    if (!column->has_varied) {
        note_choice(column, column->token.form, first);
    }
    column->has_varied = true;
    column->letters_varied = column->letters_varied || !differ_only_in_numbers(first, text);
    note_choice(column, token->form, text);
    note_spelling(column, token->form, text);
}

void column_merge(struct column *column, struct text example, const struct column *other,
                  struct text others_example) {
    column_add(column, example, &other->token, others_example);
    if (other->has_varied && !column->has_varied) {
        note_choice(column, column->token.form, token_text(example, &column->token));
    }
    for (const char *rest = other->choices ?: ""; *rest != '\0';) {
        add_choice(column, choices_next(&rest));
    }
    column->forms |= other->forms;
    column->marks |= other->marks;
    column->gap_varied |= other->gap_varied;
    column->gap_was_absent |= other->gap_was_absent;
    column->has_varied |= other->has_varied;
    column->letters_varied |= other->letters_varied;
    column->has_fraction |= other->has_fraction;
    column->has_too_many |= other->has_too_many;
}

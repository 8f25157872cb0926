#include "cli/suggest/slot.h"

#include "cli/report.h"

#include <ctype.h>
#include <stdlib.h>

static bool is_digit_at(struct text text, size_t at) {
    return at < text.length && isdigit((unsigned char)text.bytes[at]);
}

size_t number_length(struct text text) {
    size_t length = 0;
    while (is_digit_at(text, length) ||
           (length > 0 && is_digit_at(text, length + 1) && text.bytes[length] == '.')) {
        length++;
    }
    return length;
}

struct text choices_next(const char **choices) {
    const struct text choice = {*choices, strcspn(*choices, "\n")};
    *choices += choice.length + 1;
    return choice;
}

bool is_inner_sign(struct text text, size_t at) {
    return at > 0 && is_digit_at(text, at + 1) && text.bytes[at] == '-' &&
           is_one_of(text.bytes[at - 1], BEFORE_INNER_SIGN);
}

static size_t end_of_number(struct text text, size_t at) {
    const bool has_sign = is_inner_sign(text, at);
    return at + has_sign + number_length(text_from(text, at + has_sign));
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

static void add_choice(struct slot *slot, struct text text) {
    if (slot->choices == NULL) {
        slot->choices = calloc(1, SLOT_CHOICE_BYTES);
        require_memory(slot->choices != NULL);
    }
    size_t count = 0;
    const char *rest = slot->choices;
    for (; *rest != '\0'; count++) {
        const struct text choice = choices_next(&rest);
        if (slot_is_status(slot) ? text_same(choice, text) : differ_only_in_numbers(choice, text)) {
            return;
        }
    }
    const size_t used = (size_t)(rest - slot->choices);
    if (count == SLOT_MAX_CHOICES || used + text.length + 1 >= SLOT_CHOICE_BYTES) {
        slot->has_too_many = true;
        return;
    }
    *(char *)mempcpy(slot->choices + used, text.bytes, text.length) = '\n';
}

static void note_choice(struct slot *slot, enum form form, struct text text) {
    if (!slot->has_too_many &&
        (slot_is_status(slot) || form == FORM_WORD || form == FORM_MEASURE)) {
        add_choice(slot, text);
    }
}

uint16_t bit_of_mark(char mark) {
    const char *found = strchr(VALUE_MARKS, mark);
    return (uint16_t)(found != NULL && mark != '\0' ? 1U << (found - VALUE_MARKS) : 0);
}

static void note_spelling(struct slot *slot, enum form form, struct text text) {
    slot->forms |= (uint16_t)(1U << form);
    const bool is_numeric = form == FORM_NUMBER || form == FORM_HEX;
    const bool has_sign = is_numeric && is_one_of(text.bytes[0], "-+");
    slot->has_sign |= has_sign;
    for (size_t i = has_sign; i < text.length; i++) {
        const char byte = text.bytes[i];
        if (ispunct((unsigned char)byte) || (form == FORM_NUMBER && !is_digit_at(text, i))) {
            slot->marks |= bit_of_mark(byte);
            slot->has_sign |= !is_numeric && is_inner_sign(text, i);
            slot->has_bracket |= byte == ']';
            slot->has_fraction |=
                byte == '.' && is_digit_at(text, i - 1) && is_digit_at(text, i + 1);
        }
    }
}

static struct text gap_before(struct text line, const struct token *token) {
    return text_slice(line, (size_t)token->start - token->gap, token->start);
}

static uint8_t kind_of_gap(struct text gap) {
    if (gap.length == 0) {
        return GAP_ABSENT;
    }
    return text_equals(gap, " ") ? GAP_ONE_SPACE : GAP_WIDE;
}

void slot_begin(struct slot *slot, struct text example, const struct token *token) {
    *slot = (struct slot){.token = *token, .gaps = kind_of_gap(gap_before(example, token))};
    note_spelling(slot, token->form, token_text(example, token));
}

void slot_add(struct slot *slot, struct text example, const struct token *token, struct text line) {
    const struct text gap = gap_before(line, token);
    if (!text_same(gap, gap_before(example, &slot->token))) {
        slot->gaps |= GAP_VARIED | kind_of_gap(gap);
    }
    const struct text first = token_text(example, &slot->token);
    const struct text text = token_text(line, token);
    if (text_same(first, text)) {
        return;
    }
    if (!slot->has_varied) {
        note_choice(slot, slot->token.form, first);
    }
    slot->has_varied = true;
    slot->letters_varied = slot->letters_varied || !differ_only_in_numbers(first, text);
    note_choice(slot, token->form, text);
    note_spelling(slot, token->form, text);
}

void slot_merge(struct slot *slot, struct text example, const struct slot *other,
                struct text others_example) {
    slot_add(slot, example, &other->token, others_example);
    if (other->has_varied && !slot->has_varied) {
        note_choice(slot, slot->token.form, token_text(example, &slot->token));
    }
    for (const char *rest = other->choices ?: ""; *rest != '\0';) {
        add_choice(slot, choices_next(&rest));
    }
    slot->forms |= other->forms;
    slot->marks |= other->marks;
    slot->gaps |= other->gaps;
    slot->has_varied |= other->has_varied;
    slot->letters_varied |= other->letters_varied;
    slot->has_sign |= other->has_sign;
    slot->has_fraction |= other->has_fraction;
    slot->has_bracket |= other->has_bracket;
    slot->has_too_many |= other->has_too_many;
}

void slot_free(struct slot *slot) {
    free(slot->choices);
}

// A column sums up the tokens that a group's messages have at one position.
#pragma once

#include "cli/suggest/tokens.h"

enum {
    COLUMN_MAX_CHOICES = 8,
    COLUMN_CHOICE_BYTES = 160, // for all of them
};

// The marks that a value may hold, and the letters of a number, in an order that suits a regex
// class.
#define VALUE_MARKS "TZe.,:/@~#%?&=+-"

struct column {
    struct token token;  // of the first example
    uint16_t forms;      // a bit for each form that was seen
    uint16_t marks;      // a bit for each of VALUE_MARKS
    bool gap_varied : 1; // the blanks before it
    bool gap_was_absent : 1;
    bool has_varied : 1;
    bool letters_varied : 1; // and not just the digits between them
    bool has_sign : 1;
    bool has_fraction : 1;
    bool has_bracket : 1;

    bool has_too_many : 1; // for `choices`
    // The words, statuses and units that were seen, each ending in '\n'. NULL until it has varied.
    char *choices;
};

// In each of these, `example` is the text that the column's own token points into.
void column_begin(struct column *column, struct text example, const struct token *token);
void column_add(struct column *column, struct text example, const struct token *token,
                struct text line);
void column_merge(struct column *column, struct text example, const struct column *other,
                  struct text others_example);
void column_free(struct column *column);

static inline bool column_has_form(const struct column *column, enum form form) {
    return (column->forms & 1U << form) != 0;
}

static inline bool column_is_status(const struct column *column) {
    return column->token.label == LABEL_STATUS || column->token.label == LABEL_STATE;
}

// Returns the mark's bit in `marks`, or 0 if it is not among VALUE_MARKS.
uint16_t bit_of_mark(char mark);

// Takes the first choice off the list.
struct text choices_next(const char **choices);

// A minus inside a value is a sign in "id_-7" and "view.top:-7", but not in "rack-7".
#define BEFORE_INNER_SIGN "_:"
bool is_inner_sign(struct text text, size_t at);

// The length of the number that starts the text, with its fraction, or 0.
size_t number_length(struct text text);

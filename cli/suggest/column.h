// A column sums up the tokens that a group's messages have at one position.
#pragma once

#include "cli/suggest/tokens.h"

// The marks that a value may hold, and the letters of a number, in an order that suits a regex
// class.
#define VALUE_MARKS "TZe.,:/@~#%?&=+-"

struct column {
    struct token token; // of the first example
    uint16_t forms;     // a bit for each form that was seen
    uint16_t marks;     // a bit for each of VALUE_MARKS
    bool is_optional;   // some of the group's messages lack it
    bool has_varied;
    bool letters_varied; // and not just the numbers between them
    bool gap_varied;
    bool gap_was_absent;
    bool has_fraction;
    bool has_too_many; // for `choices`
    // The words, statuses and units that were seen, each ending in '\n'. NULL until it has varied.
    char *choices;
};

// In each of these, `example` is the text that the column's own token points into.
void column_begin(struct column *column, struct text example, const struct token *token);
void column_add(struct column *column, struct text example, const struct token *token,
                struct text line);
void column_merge(struct column *column, struct text example, const struct column *other,
                  struct text others_example);

// Adds some of VALUE_MARKS to those that were seen.
void column_add_marks(struct column *column, const char *marks);

static inline bool column_has_form(const struct column *column, enum form form) {
    return (column->forms & 1U << form) != 0;
}

static inline bool column_has_mark(const struct column *column, char mark) {
    const char *found = mark != '\0' ? strchr(VALUE_MARKS, mark) : NULL;
    return found != NULL && (column->marks & 1U << (found - VALUE_MARKS)) != 0;
}

static inline bool column_is_status(const struct column *column) {
    return column->token.label == LABEL_STATUS;
}

// Takes the first choice off the list.
struct text choices_next(const char **choices);

// Returns the end of the number at `at` in a value, with its fraction, or `at` if there is none. A
// minus is its sign in "id_-7" and "view.top:-7", but not in "rack-7".
size_t end_of_number(struct text value, size_t at);
#define BEFORE_INNER_SIGN "_:"

// What has stood in one place of a message.
#pragma once

#include "cli/suggest/tokens.h"

enum {
    SLOT_MAX_CHOICES = 8,
    SLOT_CHOICE_BYTES = 160, // for all of them
};

// The marks that a value may hold, and the letters of a number, in an order that suits a regex
// class.
#define VALUE_MARKS "TZe.,:/@~#%?&=+-"

enum {
    GAP_ABSENT = 1,
    GAP_ONE_SPACE = 2,
    GAP_WIDE = 4,
    GAP_VARIED = 8,
};

struct slot {
    struct token token; // of the first example
    uint16_t forms;     // a bit for each form that was seen
    uint16_t marks;     // a bit for each of VALUE_MARKS
    uint8_t gaps;
    bool has_varied : 1;
    bool letters_varied : 1; // and not just the digits between them
    bool has_sign : 1;
    bool has_fraction : 1;
    bool has_bracket : 1;
    bool has_too_many : 1; // for `choices`
    bool is_optional : 1;  // with its neighbours that are so too
    // The words, statuses and units that were seen, each ending in '\n'. NULL until it has varied.
    char *choices;
};

// In each of these, `example` is the text that the slot's own token points into.
void slot_begin(struct slot *slot, struct text example, const struct token *token);
void slot_add(struct slot *slot, struct text example, const struct token *token, struct text line);
void slot_merge(struct slot *slot, struct text example, const struct slot *other,
                struct text others_example);
void slot_free(struct slot *slot);

static inline bool slot_has_form(const struct slot *slot, enum form form) {
    return (slot->forms & 1U << form) != 0;
}

static inline bool slot_is_status(const struct slot *slot) {
    return slot->token.role == ROLE_STATUS || slot->token.role == ROLE_STATE;
}

static inline bool slot_is_literal(const struct slot *slot) {
    return !slot->has_varied && slot->token.role != ROLE_PER_RUN;
}

// For `marks`. 0 if it is not among VALUE_MARKS.
uint16_t bit_of_mark(char mark);

// Takes the first choice off the list.
struct text choices_next(const char **choices);

// As in "id_-7" and "view.top:-7", but not "rack-7".
#define BEFORE_INNER_SIGN "_:"
bool is_inner_sign(struct text text, size_t at);

// The length of the number that starts the text, with its fraction, or 0.
size_t number_length(struct text text);

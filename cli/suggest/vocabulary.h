// The words that mean the same in most logs, and a search for suggest's own regexes.
#pragma once

#include "base/text.h"

enum meaning {
    MEANS_NOTHING,
    MEANS_OUTCOME,  // "ok", "down", "warning": never a name
    MEANS_STATUS,   // comes before a number that is 0 when all is well
    MEANS_STATE,    // comes before one of a few values
    MEANS_PROCESS,  // comes before a PID
    MEANS_NAME,     // comes before a user's or a host's name
    MEANS_RELATION, // often comes before a name: "from"
    MEANS_FILLER,   // says nothing itself, and may stand before a value: "is", "the"
    MEANS_METHOD,   // of HTTP
    MEANS_CALENDAR, // "Mar"
};

// Case does not matter.
enum meaning meaning_of(struct text word);

// The meaning of a name's last part, for "exit_code" and "exitCode".
enum meaning meaning_of_ending(struct text word);

// Returns the first words that tell of an error, such as "failed", or an empty text.
struct text error_words_in(struct text text);

// Returns the first match, or an empty text; or all the text if the search gives up. The pattern is
// compiled once and known by its address, so it must be a constant.
struct text first_match(const char *pattern, struct text text);

static inline bool matches(const char *pattern, struct text text) {
    return first_match(pattern, text).length > 0;
}

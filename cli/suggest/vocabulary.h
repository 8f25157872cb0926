// The words that mean the same in most logs.
#pragma once

#include "base/text.h"

enum meaning {
    MEANS_NOTHING,
    MEANS_OUTCOME,   // "ok", "down", "warning": never a name
    MEANS_STATUS,    // comes before a number that is 0 when all is well
    MEANS_STATE,     // comes before one of a few values
    MEANS_PROCESS,   // comes before a PID
    MEANS_NAME,      // comes before a user's or a host's name
    MEANS_RELATION,  // often comes before a name: "from"
    MEANS_FILLER,    // says nothing itself, and may stand before a value: "is", "the"
    MEANS_METHOD,    // of HTTP
    MEANS_CALENDAR,  // "Mar"
    MEANS_SIZE_UNIT, // "KB"
    MEANS_TIME_UNIT, // "ms"
};

// Case does not matter.
enum meaning meaning_of(struct text word);

// The meaning of a name's last part, for "exit_code" and "exitCode".
enum meaning meaning_of_ending(struct text word);

// Returns the first words that tell of an error, such as "failed", or an empty text. If the search
// gives up, it returns all the text.
struct text error_words_in(struct text text);

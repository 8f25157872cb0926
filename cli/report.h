// Messages on stderr, in the manner of a compiler. Colour is only for a terminal.
#pragma once

#include "loader/loader.h"

#include <stdio.h>

enum {
    EXIT_USAGE = 2,
    EXIT_NOT_STARTED = 125,
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127,
};

enum colour {
    COLOUR_BOLD,
    COLOUR_FAINT,
    COLOUR_RED,
    COLOUR_GREEN,
    COLOUR_YELLOW,
    COLOUR_NONE,
};

bool wants_colour(FILE *file);
// The escape sequence for a colour, or "" unless it is `wanted`.
const char *colour_code(bool wanted, enum colour colour);

__attribute__((format(printf, 1, 2))) void report_error(const char *format, ...);
__attribute__((format(printf, 1, 2))) void report_warning(const char *format, ...);
__attribute__((format(printf, 1, 2))) void report_note(const char *format, ...);

// Fits load_request's `report`.
void report_load_error(void *context, const struct load_error *load_error);

void report_advice(const struct load_error *advice);

// A finding about a rule. `offending` is shown below it, unless it is NULL.
__attribute__((format(printf, 4, 5))) void report_on_rule(const struct rule *rule, bool is_error,
                                                          const char *offending, const char *format,
                                                          ...);

// The ending of a noun after this number.
static inline const char *plural_s(uint64_t count) {
    return count == 1 ? "" : "s";
}

_Noreturn void exit_out_of_memory(void);

// Inline, so that analysers see that nothing follows a failure.
static inline void require_memory(bool obtained) {
    if (!obtained) {
        exit_out_of_memory();
    }
}

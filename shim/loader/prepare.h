// Makes a rule file read the same on every libconfig version, and catches the errors that
// libconfig would ignore, crash on, or only call a syntax error. Lines keep their numbers.
#pragma once

#include "loader/loading.h"

struct prepared {
    struct buffer text;         // ends in a NUL
    unsigned first_long_string; // the line where a string first ran over a line end, or 0
};

// Prepares the current source. False after an error.
bool prepare_text(struct loading *loading, struct prepared *prepared);

bool fail_on_open_string(struct loading *loading, unsigned line);

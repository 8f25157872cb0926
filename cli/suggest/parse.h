// Reads a line: which of its tokens are its level, a status, a name, or a time, a PID or an
// address.
#pragma once

#include "cli/suggest/parsed_line.h"

void parse_line(struct parsed_line *parsed, struct text line);

// Whether a word could be a name: it is no level, outcome, verb, or sign of an error.
bool could_be_name(struct text word, enum meaning meaning);

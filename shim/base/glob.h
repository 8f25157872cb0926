#pragma once

#include "base/text.h"

// Shell-style matching, byte by byte whatever the application's locale is.
bool glob_matches(const char *glob, const char *name);

// Gives the next glob of a list that commas separate, without the spaces round it, and moves `rest`
// past it. False at the end.
bool glob_list_next(const char **rest, struct text *glob);

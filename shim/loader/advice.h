// Warns of characters that cannot be seen, as a pattern pasted from a web page may contain.
#pragma once

#include "loader/loading.h"

bool is_invisible_character(uint32_t code);

void warn_of_invisible_characters(struct loading *loading, unsigned line, const char *key,
                                  const char *pattern);

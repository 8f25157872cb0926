// Warnings of what is allowed, but is hardly what was meant. Internal to the loader.
#pragma once

#include "engine/format.h"
#include "loader/loading.h"

bool is_invisible_character(uint32_t code);

// Of a character that cannot be seen.
void advise_on_pattern(struct loading *loading, unsigned line, const char *key,
                       const char *pattern);

// Of text that goes into JSON unescaped. `pattern` is the rule's, or NULL.
void advise_on_format(struct loading *loading, unsigned line, const struct format *format,
                      const struct regex *pattern);

// What the loader asks of a regex, read off its text. Most regexes never meet a line that they
// could match, so this spares compiling them. It vouches only for short ones in everyday syntax.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct regex_outline {
    bool could_be_anchored;
    bool needs_text;      // it cannot match an empty string
    uint32_t group_count; // none has a name
};

// True only if PCRE2 is sure to compile the pattern, and to say the same of it.
bool regex_outline_read(const char *pattern, bool literal, struct regex_outline *outline);

// For a pattern that is known to compile. True only if it surely has no names and no verbs. It
// counts the groups, and of the rest claims no more than is plain from the first character.
bool regex_outline_trusted(const char *pattern, bool literal, struct regex_outline *outline);

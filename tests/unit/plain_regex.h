// PCRE2 with nothing in front of it: the reference for the filtered matcher.
#pragma once

#include "match/regex.h"

#include <pcre2.h>

// NULL if the pattern is wrong. Free it with pcre2_code_free.
pcre2_code *plain_regex_compile(const char *pattern, bool literal);
enum regex_result plain_regex_match(const pcre2_code *code, struct text line);

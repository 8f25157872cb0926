// Writes the text of the rule that drops a group's messages.
#pragma once

#include "cli/suggest/template_table.h"

#include <stdio.h>

enum {
    RULE_NAME_BYTES = 40
};

// Makes a name of the message's words: in lower case, joined by '-', and with room for a number.
void rule_text_name(const struct group *group, char name[RULE_NAME_BYTES]);

struct rule_plan {
    const struct group *group;
    const char *name;
    struct string_list only; // the texts of --only, of which the rule must require one
    // The first try prefers `contains` to `match`, and `until` to `while`. The second is for a
    // sentence that is part of another line, or a block whose last line is like an earlier one.
    bool is_second_try;
};

// Writes the rule, with a comma and without a newline at its end.
void rule_text_write(FILE *out, const struct rule_plan *plan);

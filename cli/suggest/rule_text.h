// Writes the text of the rule that drops a group's messages.
#pragma once

#include "base/buffer.h"
#include "cli/suggest/template_table.h"

// Appends a name made of the message's words: in lower case, joined by '-', and never empty.
void rule_text_write_name(const struct group *group, struct buffer *name);

struct rule_plan {
    const struct group *group;
    const char *name;
    struct string_list only; // the texts of --only, of which the rule must require one
    bool uses_while;         // for a long block whose last line is like an earlier one
};

// Appends the rule, with a comma and without a newline at its end.
void rule_text_write(const struct rule_plan *plan, struct buffer *rule);

// The regex, or the literal text, for one line of a group's messages.
#pragma once

#include "base/buffer.h"
#include "cli/suggest/template_table.h"

struct group_line {
    struct text example; // the whole group's, which the columns point into
    const struct column *columns;
    size_t count; // the last is the line's end
};

struct group_line group_line_at(const struct group *group, size_t index);

// Without '^'. The regex reads the same inside a rule file's string, as it escapes quotation marks
// and spells a backslash \x5c.
void pattern_write(struct group_line line, struct buffer *regex);

// The text for `contains`, if that is enough to tell the line from any other. Else an empty one.
struct text pattern_telling_text(struct group_line line);

// Builds the regex for one line of a group's messages.
#pragma once

#include "base/buffer.h"
#include "cli/suggest/template_table.h"

// One line's part of a group.
struct line_template {
    struct text text;    // of the group's example
    struct text example; // the whole example, which the columns point into
    const struct column *columns;
    size_t count; // the last column is the line's end
};

struct line_template group_line_at(const struct group *group, size_t index);

// Appends the regex, without '^'. A value that never varied stays literal, unless `widens` is set.
// Levels and statuses always do.
void pattern_write(struct line_template line, bool widens, struct buffer *regex);

// Appends a regex for exactly this text. Like every pattern, it reads the same inside a rule file's
// string, as it escapes quotation marks and spells a backslash \x5c.
void pattern_write_literal(struct text text, struct buffer *regex);

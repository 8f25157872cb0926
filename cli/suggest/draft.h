// The text of a rule.
#pragma once

#include "base/buffer.h"
#include "cli/suggest/template_table.h"

enum draft_style {
    DRAFT_PLAIN,    // the easiest to read
    DRAFT_THOROUGH, // for when that takes too much or too little: no `contains`, and no `until`
};

// Its lines end in '\n'.
void draft_rule(const struct group *group, const char *name, enum draft_style style,
                struct buffer *rule);

// One that takes all that a library prints.
void draft_library_rule(const struct printer *printer, struct buffer *rule);

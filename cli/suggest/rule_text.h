// The text of a rule.
#pragma once

#include "base/buffer.h"
#include "cli/suggest/template_table.h"

enum rule_style {
    STYLE_PLAIN,    // the easiest to read
    STYLE_THOROUGH, // for when that takes too much or too little: no `contains`, and no `until`
};

// Its lines end in '\n'.
void rule_text_write(const struct group *group, const char *name, enum rule_style style,
                     struct buffer *rule);

// One that takes all that a library prints.
void rule_text_write_for_library(const struct emitter *emitter, struct buffer *rule);

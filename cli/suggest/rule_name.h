// A rule's name, from the words of its message.
#pragma once

#include "base/buffer.h"
#include "cli/suggest/template_table.h"

// In lower case, joined by '-'. It is not empty, and has no NUL at its end.
void rule_name_write(const struct group *group, struct buffer *name);

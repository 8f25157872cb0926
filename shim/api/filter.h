// Filtering for text that goes to no descriptor, such as that of sys.stderr in a notebook.
#pragma once

#include "base/buffer.h"

// See quiet_stack.
void filter_list_stack(struct buffer *names);

// See quiet_filter. False, with nothing added to `kept`, if no rule's `via` holds.
bool filter_text(int descriptor, const char *stack, const char *text, struct buffer *kept);

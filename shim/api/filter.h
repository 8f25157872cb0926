// Filtering for text that goes to no descriptor, such as that of sys.stderr in a notebook.
#pragma once

// See quiet_stack and quiet_filter.
const char *filter_stack(void);
const char *filter_text(int descriptor, const char *stack, const char *text);

// Text on its way into a FILE on a watched descriptor. A line is filtered in the call that ends it,
// where its thread and its caller are known, and what passes waits in the FILE's own buffer.
#pragma once

#include "output/flush.h"

// Returns how much was written; errno says why if that is not all.
size_t buffered_write(FILE *file, struct text text);

// Filters what inline putc_unlocked has put in the buffer. With `is_callers`, the calling code did.
void buffered_catch_up(FILE *file, bool is_callers);

// Filters the calling thread's unfinished line as a line, and leaves what passes in the buffer. The
// tail of a frame is otherwise left to the next thread that prints.
void buffered_finish_line(FILE *file, bool takes_shared);

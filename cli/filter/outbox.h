// Writes to stdout and stderr in order. Unlike stdio, it waits when a descriptor does not block.
#pragma once

#include "engine/rules.h"

void outbox_add(enum stream stream, struct text bytes);
// Ends an unfinished line first.
void outbox_add_line(enum stream stream, struct text line);
void outbox_flush(void);

// 0, or the errno value of the stream's first failed write.
int outbox_error(enum stream stream);

// Writes to stdout and stderr in order. Unlike stdio, it waits when a descriptor does not block.
#pragma once

#include "engine/rules.h"

void outbox_add(enum stream stream, struct text bytes);
// Ends an unfinished line first.
void outbox_add_line(enum stream stream, struct text line);
void outbox_flush(void);

// As outbox_add_line, for lines that are not worth waiting for: a stalled reader misses them.
void outbox_offer_lines(enum stream stream, struct text lines);

// From here on the stream counts as one whose reader has gone.
void outbox_close(enum stream stream);

// 0, or the errno value of the stream's latest failed write.
int outbox_error(enum stream stream);

// Whether a write has failed for another reason than that the reader has gone.
bool outbox_has_lost(enum stream stream);
// True after reporting such a failure.
bool outbox_report_loss(void);

// How long the current write has waited for its reader, or 0. Any thread may ask.
int64_t outbox_blocked_ms(void);

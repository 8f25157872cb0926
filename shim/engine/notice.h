// Reports what `by` has held back: "quiet: NAME: 4312 more like: TEXT".
#pragma once

#include "engine/format.h"

// Counts a message that was held back under this key, for a later notice.
void notice_count(struct engine *engine, const struct record *record, uint64_t key);

// Frees the sample. Does nothing without one.
void notice_send(struct engine *engine, struct held_back held);

// For every key whose window has closed by then.
void notice_send_closed(struct engine *engine, struct repeats *repeats, int64_t now_ms);

// Whether this process has ever held a message back.
bool notices_may_be_pending(void);

// Sends all the notices that are owed. Call it when the process ends, after the held lines
// and before the summary. It needs no line buffer, and of the callbacks only `send` and `stamp`.
void engine_send_notices(const struct engine *engine);
// The same for the layers that have been replaced or popped.
void engine_send_retired_notices(const struct engine *engine);

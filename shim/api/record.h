// The forms in which quiet_read hands messages to the application.
#pragma once

#include "engine/format.h"
#include "engine/replay.h"

// The message in the form for QUIET_COLLECT, in the workspace's output. Empty if memory ran out.
struct text record_describe(const struct engine *engine, const struct record *record);

// Moves a heading and the replay's messages to `out`, cut to `size`, and returns their length.
size_t record_take_replay(struct replay *replay, char *out, size_t size);

// Hands a message to its destination. Internal to the engine.
#pragma once

#include "engine/format.h"

// `bytes` itself, or a copy in the workspace with '\n' added. NULL bytes if memory ran out.
struct text act_with_newline(const struct engine *engine, struct text bytes);

// Sends it in `format`, or with NULL in its own bytes.
bool send_record(const struct engine *engine, const struct destination *to,
                 const struct format *format, const struct record *record);

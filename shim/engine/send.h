// Hands a message to its destination. Internal to the engine.
#pragma once

#include "engine/format.h"

// `bytes` itself, or a copy in the workspace with '\n' added. NULL bytes if memory ran out.
struct text send_with_newline(const struct engine *engine, struct text bytes);

// Sends it in `format`, or with NULL in its own bytes.
bool send_record(const struct engine *engine, const struct destination *to,
                 const struct format *format, const struct record *record);

// With QUIET_RECORD, every message is appended to a file for `quiet suggest` and `quiet audit`, as
// "PID STREAM N STACK//MESSAGE\r\n". N counts back from the last rule, which the loader adds and
// which takes every line, so 0 means that no other did. A failure changes nothing about the
// message.
void send_to_recording(const struct engine *engine, const struct rule *rule,
                       struct subject *subject, struct text bytes);

// With QUIET_RECORD, every message is appended to a file for `quiet suggest` and `quiet audit`, as
// "PID STREAM N STACK//MESSAGE\r\n". N counts back from the last rule, which the loader adds and
// which takes every line, so 0 means that no other did. Internal to the engine.
#pragma once

#include "engine/subject.h"

// A failure changes nothing about the message.
void recording_send(const struct engine *engine, const struct rule *rule, struct subject *subject,
                    struct text bytes);

// The forms in which quiet_read hands messages to the application.
#pragma once

#include "engine/format.h"
#include "engine/replay.h"

// What a layer's latest header said. All zeros makes the next message get a new one.
struct record_header {
    const struct rule *rule;
    const char *library;
    enum level level;
    enum stream stream;
    uint64_t fields_hash;
};

// The message in the form for QUIET_COLLECT, in the workspace's output. Empty if memory ran out.
struct text record_describe(const struct engine *engine, const struct record *record,
                            struct record_header *last);

// Moves a heading and the replay's messages to `out`, cut to `size`, and returns their length.
size_t record_take_replay(struct replay *replay, char *out, size_t size);

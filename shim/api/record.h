// The form in which quiet_read hands collected messages to the application.
#pragma once

#include "engine/format.h"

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

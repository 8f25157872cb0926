// The relay as a member of a service: its stream filters follow pauses and reloads, as the shim
// does. Outside a service there are none, and the first rules stay.
#pragma once

#include "cli/filter/stream_filter.h"
#include "sinks/active_rules.h"

struct relayed_stream {
    struct stream_filter stream_filter; // first, as the consumer's context stands for both
    struct active_rules *used;
    struct relaying *relaying;
};

struct relaying {
    struct active_rules *newest;
    size_t count;
    struct relayed_stream streams[STREAM_COUNT];
    struct consumer consumer;
};

// Takes over the rules, which must come from rule_source_load, and joins the service that they
// name.
void relaying_begin(struct relaying *relaying, struct ruleset *rules);

// Makes the next stream's stream filter the consumer of what `printer` writes to `inflow`.
void relaying_add(struct relaying *relaying, struct inflow *inflow, pid_t printer);

// See stream_filter_conclude. Call it when the streams have ended.
void relaying_conclude(struct relaying *relaying);
void relaying_free(struct relaying *relaying);

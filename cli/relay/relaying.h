// The relay's filters, one for each of the child's pipes. In a service they follow pauses and
// reloads, as the shim does.
#pragma once

#include "cli/filter/stream_filter.h"
#include "cli/relay/child.h"
#include "sinks/active_rules.h"

struct relayed_stream {
    struct stream_filter stream_filter; // first, as the consumer's context stands for both
    struct active_rules *used;
    struct relaying *relaying;
    bool has_ended;
};

struct relaying {
    struct active_rules *newest;
    size_t count;
    struct relayed_stream streams[STREAM_COUNT];
    struct consumer consumer;
    bool has_child_ended;
};

// Takes over the rules, which must come from rule_source_load, and joins the service that they
// name.
void relaying_begin(struct relaying *relaying, struct ruleset *rules);

// Becomes the consumer of the child's output. From here on, this process keeps only those inherited
// descriptors that it may still write to.
void relaying_attach(struct relaying *relaying, struct child *child);

// Call it when the child has ended. Unless `failure` is NULL, it heads a replay of what was hidden.
void relaying_after_child(struct relaying *relaying, const char *failure);

// See stream_filter_conclude. Call it when the streams have ended.
void relaying_conclude(struct relaying *relaying);

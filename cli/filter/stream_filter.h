// Applies the rules to one stream of bytes, and carries out the verdicts.
#pragma once

#include "cli/filter/offline.h"
#include "cli/filter/pump.h"
#include "engine/binary.h"
#include "output/policy.h"
#include "sinks/sinks.h"

struct stream_filter {
    struct offline offline; // first, as the engine's context stands for both
    struct engine_callbacks callbacks;
    struct sinks *sinks;
    enum stream output; // where passing lines go
    struct binary_sniffer sniffer;
    bool has_begun;
    bool may_prompt; // the writer reads a terminal, so an unfinished line may be a prompt
    struct waiting waiting;
    int64_t counted_until_ms; // in `waiting`
};

// Its context is a stream filter.
extern const struct consumer STREAM_FILTER_CONSUMER;
extern const struct sinks_callbacks STREAM_FILTER_SINKS;

// Without rules, everything passes. Call offline_free when done.
void stream_filter_begin(struct stream_filter *filter, struct ruleset *rules, struct sinks *sinks,
                         enum stream stream, const char *library);

// Sends what is said at exit: the notices of `by`, and the summary. One stream filter does it for
// all that share its rules.
void stream_filter_conclude(struct stream_filter *filter);

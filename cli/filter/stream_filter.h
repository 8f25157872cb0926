// Applies the rules to one stream of bytes, and carries out the verdicts.
#pragma once

#include "cli/filter/offline.h"
#include "cli/filter/pump.h"
#include "engine/binary.h"
#include "output/policy.h"
#include "sinks/sinks.h"

struct sieve {
    struct offline offline; // first, as the engine's context stands for both
    struct engine_callbacks callbacks;
    struct sinks *sinks;
    enum stream output; // where passing lines go
    struct binary_sniffer sniffer;
    bool has_begun;
    struct waiting waiting;
    int64_t counted_until_ms; // in `waiting`
};

// Its context is a sieve.
extern const struct consumer SIEVE_CONSUMER;

const struct sinks_callbacks *sieve_sinks_callbacks(void);
struct sinks *sieve_create_sinks(const struct ruleset *rules);

// Without rules, everything passes. Call offline_free when done.
void sieve_begin(struct sieve *sieve, struct ruleset *rules, struct sinks *sinks,
                 enum stream stream, const char *library);

// Sends what is said at exit: the notices of `by`, and the summary. One sieve does it for all that
// share its rules.
void sieve_conclude(struct sieve *sieve);

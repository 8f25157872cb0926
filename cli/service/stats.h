// A service's counts at one moment, added up over its processes.
#pragma once

#include "cli/service/find.h"

extern const char *const OUTCOME_NAMES[OUTCOME_COUNT];

// Its strings are printable UTF-8.
struct rule_stats {
    char *name;
    char *action;
    char *destination;
    uint64_t counts[OUTCOME_COUNT]; // OUTCOME_MATCHED includes the others
    int64_t last_us;
    uint32_t position;
    bool is_removed; // by a reload. It is listed only if it has matched.
};

struct service_stats {
    const struct service *service;
    size_t processes;
    bool is_paused;
    bool is_partly_paused; // a shard that began during a pause does not know of it
    uint32_t reloads;
    int64_t started_ms;
    size_t rule_count;
    struct rule_stats *rules; // in their order, and no two with one name
};

// The service must be valid.
struct service_stats stats_collect(const struct service *service);
void stats_free(struct service_stats *stats);

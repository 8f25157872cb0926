// A service's counts at one moment, added up over its processes.
#pragma once

#include "cli/service/find.h"

extern const char *const OUTCOME_NAMES[OUTCOME_COUNT];

// Its strings are printable UTF-8.
struct surveyed_rule {
    char *name;
    char *action;
    char *destination;
    uint64_t counts[OUTCOME_COUNT]; // OUTCOME_MATCHED includes the others
    int64_t last_us;
    uint32_t position;
    bool is_removed; // by a reload. It is listed only if it has matched.
};

struct survey {
    const struct service *service;
    size_t processes;
    bool is_paused;
    bool is_partly_paused; // a share that began during a pause does not know of it
    uint32_t reloads;
    int64_t started_ms;
    size_t rule_count;
    struct surveyed_rule *rules; // in their order, and no two with one name
};

// The service must be sound.
struct survey survey_take(const struct service *service);
void survey_free(struct survey *survey);

// A service's state and counts at one moment, added up over its processes.
#pragma once

#include "cli/service/find.h"
#include "cli/service/proc.h"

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
    bool is_paused;
    bool is_partly_paused; // a shard that started during a pause does not know of it
    uint32_t reloads;
    uint32_t reload_failures;
    int64_t started_ms;
    struct process_set without_rules; // because of an error in them
    struct process_set with_show;     // QUIET_SHOW is set
    struct string_list show;          // its values
    struct string_list rule_files;    // the entries of QUIET_CONFIG
    size_t rule_count;
    struct rule_stats *rules; // in their order, and no two with one name
};

// Appends the presets and the files, by their absolute paths, that the request names.
void add_rule_files(struct string_list *rule_files, const struct load_request *request);

// The service must be valid. The result is never freed.
struct service_stats stats_collect(const struct service *service);

// The processes are not part of the stats, as finding them means reading all of /proc.
struct process_set stats_processes(const struct service *service);

#include "cli/report.h"
#include "cli/service/print.h"
#include "cli/service/processes.h"
#include "cli/service/time_text.h"
#include "engine/json.h"

#include <inttypes.h>

static void print_string(const char *key, const char *value) {
    struct buffer escaped = {0};
    json_append_escaped(&escaped, text_of(value));
    require_memory(buffer_append_byte(&escaped, '\0') && !escaped.failed);
    printf("\"%s\": \"%s\"", key, escaped.bytes);
    buffer_free(&escaped);
}

static void print_quoted_time(int64_t wall_ms) {
    putchar('"');
    print_time(wall_ms);
    putchar('"');
}

static void print_pids(const struct service *service) {
    struct buffer found = {0};
    find_members(service, &found);
    const struct member *members = (const struct member *)found.bytes;
    for (size_t i = 0; i < found.length / sizeof *members; i++) {
        printf("%s%d", i > 0 ? ", " : "", members[i].pid);
    }
    buffer_free(&found);
}

static void print_rule(const struct rule_stats *rule) {
    putchar('{');
    print_string("name", rule->name);
    for (enum outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++) {
        printf(", \"%s\": %" PRIu64, OUTCOME_NAMES[outcome], rule->counts[outcome]);
    }
    fputs(", \"last\": ", stdout);
    if (rule->counts[OUTCOME_MATCHED] > 0) {
        print_quoted_time(rule->last_us / 1000);
    } else {
        fputs("null", stdout);
    }
    fputs(", ", stdout);
    print_string("action", rule->action);
    if (*rule->destination != '\0') {
        fputs(", ", stdout);
        print_string("destination", rule->destination);
    }
    printf(", \"removed\": %s}", rule->is_removed ? "true" : "false");
}

void print_json(const struct service_stats *stats) {
    putchar('{');
    print_string("service", stats->service->label);
    printf(", \"processes\": %zu, \"paused\": %s, ", stats->processes,
           stats->is_paused ? "true" : "false");
    print_string("user", stats->service->user);
    fputs(", \"started\": ", stdout);
    print_quoted_time(stats->started_ms);
    printf(", \"reloads\": %" PRIu32 ", \"pids\": [", stats->reloads);
    print_pids(stats->service);
    fputs("], \"rules\": [", stdout);
    for (size_t i = 0; i < stats->rule_count; i++) {
        fputs(i > 0 ? ", " : "", stdout);
        print_rule(&stats->rules[i]);
    }
    fputs("]}", stdout);
}

#include "cli/service/print.h"

#include <inttypes.h>
#include <stdio.h>

static const struct {
    const char *name;
    const char *type;
    const char *help;
} METRICS[] = {
    {"quiet_processes", "gauge", "Running processes of the service."},
    {"quiet_paused", "gauge", "1 while every line passes."},
    {"quiet_reloads_total", "counter", "Reloads of the rules."},
    {"quiet_reload_failures_total", "counter", "Reloads that were refused."},
    {"quiet_config_ok", "gauge", "0 while a process has no rules because of an error in them."},
};

enum {
    METRIC_COUNT = sizeof METRICS / sizeof *METRICS
};

// The values hold no newline, which is the third thing that the format escapes.
static void print_label(const char *name, const char *value) {
    printf("%s=\"", name);
    for (; *value != '\0'; value++) {
        if (*value == '"' || *value == '\\') {
            putchar('\\');
        }
        putchar(*value);
    }
    putchar('"');
}

static void print_heading(const char *metric, const char *type, const char *help) {
    printf("# HELP %s %s\n# TYPE %s %s\n", metric, help, metric, type);
}

static void print_messages(const struct service_stats *stats) {
    for (size_t i = 0; i < stats->rule_count; i++) {
        for (enum outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++) {
            fputs("quiet_messages_total{", stdout);
            print_label("service", stats->service->label);
            putchar(',');
            print_label("rule", stats->rules[i].name);
            putchar(',');
            print_label("outcome", OUTCOME_NAMES[outcome]);
            printf("} %" PRIu64 "\n", stats->rules[i].counts[outcome]);
        }
    }
}

void print_prometheus(const struct service_stats *all_stats, size_t count) {
    print_heading("quiet_messages_total", "counter",
                  "Messages that a rule took. The outcome matched includes the other three.");
    for (size_t i = 0; i < count; i++) {
        print_messages(&all_stats[i]);
    }
    for (size_t metric = 0; metric < METRIC_COUNT; metric++) {
        print_heading(METRICS[metric].name, METRICS[metric].type, METRICS[metric].help);
        for (const struct service_stats *stats = all_stats; stats < all_stats + count; stats++) {
            const size_t values[METRIC_COUNT] = {stats->processes, stats->is_paused, stats->reloads,
                                                 stats->reload_failures,
                                                 stats->without_rules.count == 0};
            printf("%s{", METRICS[metric].name);
            print_label("service", stats->service->label);
            printf("} %zu\n", values[metric]);
        }
    }
}

#include "cli/service/print.h"

#include <inttypes.h>
#include <stdio.h>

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

static void print_of_service(const char *metric, const struct service_stats *stats,
                             uint64_t value) {
    printf("%s{", metric);
    print_label("service", stats->service->label);
    printf("} %" PRIu64 "\n", value);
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
    print_heading("quiet_processes", "gauge", "Running processes of the service.");
    for (size_t i = 0; i < count; i++) {
        print_of_service("quiet_processes", &all_stats[i], all_stats[i].processes);
    }
    print_heading("quiet_paused", "gauge", "1 while every line passes.");
    for (size_t i = 0; i < count; i++) {
        print_of_service("quiet_paused", &all_stats[i], all_stats[i].is_paused);
    }
    print_heading("quiet_reloads_total", "counter", "Reloads of the rules.");
    for (size_t i = 0; i < count; i++) {
        print_of_service("quiet_reloads_total", &all_stats[i], all_stats[i].reloads);
    }
}

// quiet status, with its two forms for programs to read
#include "cli/report.h"
#include "cli/service/commands.h"
#include "cli/service/output.h"
#include "cli/service/table.h"

#include <inttypes.h>
#include <stdlib.h>

static const char *const OUTCOMES[OUTCOME_COUNT] = {"matched", "dropped", "routed", "failed"};

static void json_pids(const char *key, struct process_set set) {
    json_key(key);
    putchar('[');
    for (size_t i = 0; i < set.visible; i++) {
        printf("%s%d", i > 0 ? ", " : "", set.pids[i]);
    }
    putchar(']');
}

static void json_rule(const struct rule_stats *rule) {
    json_begin();
    json_string("name", rule->name);
    for (enum outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++) {
        json_number(OUTCOMES[outcome], rule->counts[outcome]);
    }
    json_string("last",
                rule->counts[OUTCOME_MATCHED] > 0 ? format_time(rule->last_us / 1000) : NULL);
    json_string("action", rule->action);
    if (*rule->destination != '\0') {
        json_string("destination", rule->destination);
    }
    json_bool("removed", rule->is_removed);
    json_end();
}

static void json_service(const struct service_stats *stats) {
    json_begin();
    json_string("service", stats->service->label);
    json_number("processes", stats->service->processes);
    json_bool("paused", stats->is_paused);
    json_string("user", stats->service->user);
    json_string("started", format_time(stats->started_ms));
    json_number("reloads", stats->reloads);
    json_pids("pids", stats_processes(stats->service));
    json_pids("pids_without_rules", stats->without_rules);
    json_pids("pids_with_show", stats->with_show);
    json_bool("config_ok", stats->without_rules.count == 0);
    json_number("reload_failures", stats->reload_failures);
    json_strings("rule_files", stats->rule_files);
    json_key("rules");
    putchar('[');
    for (size_t i = 0; i < stats->rule_count; i++) {
        fputs(i > 0 ? ", " : "", stdout);
        json_rule(&stats->rules[i]);
    }
    putchar(']');
    json_end();
}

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

// The values hold no newline, which is the third thing that Prometheus's format escapes.
static void print_label_value(const char *value) {
    putchar('"');
    for (; *value != '\0'; value++) {
        if (*value == '"' || *value == '\\') {
            putchar('\\');
        }
        putchar(*value);
    }
    putchar('"');
}

static void print_message_samples(const struct service_stats *stats) {
    for (size_t i = 0; i < stats->rule_count; i++) {
        for (enum outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++) {
            fputs("quiet_messages_total{service=", stdout);
            print_label_value(stats->service->label);
            fputs(",rule=", stdout);
            print_label_value(stats->rules[i].name);
            printf(",outcome=\"%s\"} %" PRIu64 "\n", OUTCOMES[outcome],
                   stats->rules[i].counts[outcome]);
        }
    }
}

static void print_prometheus(const struct service_stats *all_stats, size_t count) {
    puts("# HELP quiet_messages_total Messages that a rule took. The outcome matched includes the "
         "other three.\n# TYPE quiet_messages_total counter");
    for (size_t i = 0; i < count; i++) {
        print_message_samples(&all_stats[i]);
    }
    for (size_t i = 0; i < sizeof METRICS / sizeof *METRICS; i++) {
        const char *name = METRICS[i].name;
        printf("# HELP %s %s\n# TYPE %s %s\n", name, METRICS[i].help, name, METRICS[i].type);
        for (const struct service_stats *stats = all_stats; stats < all_stats + count; stats++) {
            const size_t values[] = {stats->service->processes, stats->is_paused, stats->reloads,
                                     stats->reload_failures, stats->without_rules.count == 0};
            printf("%s{service=", name);
            print_label_value(stats->service->label);
            printf("} %zu\n", values[i]);
        }
    }
}

static void print_stats(const struct options *options, const struct service_stats *all_stats,
                        size_t count) {
    const bool colours = use_unfiltered_stdout();
    if (options->prometheus) {
        print_prometheus(all_stats, count);
    } else if (options->json) {
        const bool is_list = options->operands[0] == NULL;
        fputs(is_list ? "[" : "", stdout);
        for (size_t i = 0; i < count; i++) {
            fputs(i > 0 ? ",\n " : "", stdout);
            json_service(&all_stats[i]);
        }
        puts(is_list ? "]" : "");
    } else {
        for (size_t i = 0; i < count; i++) {
            fputs(i > 0 ? "\n" : "", stdout);
            print_table(&all_stats[i], colours);
        }
    }
}

// A service that cannot be read is reported, and the others are still shown.
static void show_all(const struct options *options) {
    const struct services all = services_open(NULL, false);
    struct service_stats *all_stats = calloc(all.count + 1, sizeof *all_stats);
    require_memory(all_stats != NULL);
    size_t count = 0;
    for (size_t i = 0; i < all.count; i++) {
        if (service_is_valid(&all.items[i])) {
            all_stats[count++] = stats_collect(&all.items[i]);
        }
    }
    print_stats(options, all_stats, count);
    if (all.count == 0 && !options->json && !options->prometheus) {
        puts("No services. To make one: quiet run --service NAME -- CMD");
    }
    free(all_stats);
}

int command_status(const struct options *options) {
    if (options->json && options->prometheus) {
        report_error("choose one of --json and --prometheus");
        return EXIT_USAGE;
    }
    if (options->pid != NULL) {
        return command_status_of_process(options);
    }
    if (options->operands[0] == NULL) {
        show_all(options);
        return EXIT_SUCCESS;
    }
    const struct service service = service_from_operand("status", options, false);
    if (!service_is_valid(&service)) {
        return EXIT_FAILURE;
    }
    const struct service_stats stats = stats_collect(&service);
    print_stats(options, &stats, 1);
    return EXIT_SUCCESS;
}

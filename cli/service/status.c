// quiet status
#include "cli/commands.h"
#include "cli/report.h"
#include "cli/service/commands.h"
#include "cli/service/common.h"
#include "cli/service/print.h"

#include <stdlib.h>

static void print_json_list(const struct service_stats *all_stats, size_t count) {
    putchar('[');
    for (size_t i = 0; i < count; i++) {
        fputs(i > 0 ? ",\n " : "", stdout);
        print_json(&all_stats[i]);
    }
    puts("]");
}

static void print_tables(const struct service_stats *all_stats, size_t count, bool colours) {
    for (size_t i = 0; i < count; i++) {
        fputs(i > 0 ? "\n" : "", stdout);
        print_table(&all_stats[i], colours);
    }
}

static void print_stats(const struct options *options, const struct service_stats *all_stats,
                        size_t count) {
    const bool colours = use_unfiltered_stdout();
    if (options->prometheus) {
        print_prometheus(all_stats, count);
    } else if (!options->json) {
        print_tables(all_stats, count, colours);
    } else if (options->operands[0] == NULL) {
        print_json_list(all_stats, count);
    } else {
        print_json(all_stats);
        putchar('\n');
    }
}

static int show_one(const struct options *options) {
    const char *label = sole_service("status", options);
    struct service service;
    if (label == NULL || !service_open(label, false, &service)) {
        return label == NULL ? EXIT_USAGE : EXIT_FAILURE;
    }
    const bool is_valid = service_is_valid(&service);
    if (is_valid) {
        struct service_stats stats = stats_collect(&service);
        print_stats(options, &stats, 1);
        stats_free(&stats);
    }
    service_close(&service);
    return is_valid ? EXIT_SUCCESS : EXIT_FAILURE;
}

// A service that cannot be read is reported, and the others are still shown.
static int show_all(const struct options *options) {
    struct services all = services_open_all();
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
    for (size_t i = 0; i < count; i++) {
        stats_free(&all_stats[i]);
    }
    free(all_stats);
    services_close(&all);
    return EXIT_SUCCESS;
}

int command_status(const struct options *options) {
    if (options->json && options->prometheus) {
        report_error("choose one of --json and --prometheus");
        return EXIT_USAGE;
    }
    if (options->pid != NULL) {
        return command_status_of_process(options);
    }
    return options->operands[0] != NULL ? show_one(options) : show_all(options);
}

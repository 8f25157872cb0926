// quiet status
#include "cli/commands.h"
#include "cli/report.h"
#include "cli/service/begin.h"
#include "cli/service/commands.h"
#include "cli/service/print.h"

#include <stdlib.h>

static void print_json_list(const struct survey *surveys, size_t count) {
    putchar('[');
    for (size_t i = 0; i < count; i++) {
        fputs(i > 0 ? ",\n " : "", stdout);
        print_json(&surveys[i]);
    }
    puts("]");
}

static void print_tables(const struct survey *surveys, size_t count, bool colours) {
    for (size_t i = 0; i < count; i++) {
        fputs(i > 0 ? "\n" : "", stdout);
        print_table(&surveys[i], colours);
    }
    if (count == 0) {
        puts("No services. To make one: quiet run --service NAME -- CMD");
    }
}

static void print_surveys(const struct options *options, const struct survey *surveys,
                          size_t count) {
    const bool colours = use_unfiltered_stdout();
    if (options->prometheus) {
        print_prometheus(surveys, count);
    } else if (!options->json) {
        print_tables(surveys, count, colours);
    } else if (options->operands[0] == NULL) {
        print_json_list(surveys, count);
    } else {
        print_json(surveys);
        putchar('\n');
    }
}

static int show_one(const struct options *options) {
    const char *label = sole_service("status", options);
    struct service service;
    if (label == NULL || !service_open(label, false, &service)) {
        return label == NULL ? EXIT_USAGE : EXIT_FAILURE;
    }
    const bool is_sound = service_is_sound(&service);
    if (is_sound) {
        struct survey survey = survey_take(&service);
        print_surveys(options, &survey, 1);
        survey_free(&survey);
    }
    service_close(&service);
    return is_sound ? EXIT_SUCCESS : EXIT_FAILURE;
}

// One that cannot be read is reported, but does not cost a collector the others.
static int show_all(const struct options *options) {
    struct services all = services_open_all();
    struct survey *surveys = calloc(all.count + 1, sizeof *surveys);
    require_memory(surveys != NULL);
    size_t count = 0;
    for (size_t i = 0; i < all.count; i++) {
        if (service_is_sound(&all.items[i])) {
            surveys[count++] = survey_take(&all.items[i]);
        }
    }
    print_surveys(options, surveys, count);
    for (size_t i = 0; i < count; i++) {
        survey_free(&surveys[i]);
    }
    free(surveys);
    services_close(&all);
    return EXIT_SUCCESS;
}

int command_status(const struct options *options) {
    if (options->json && options->prometheus) {
        report_error("choose one of --json and --prometheus");
        return EXIT_USAGE;
    }
    return options->operands[0] != NULL ? show_one(options) : show_all(options);
}

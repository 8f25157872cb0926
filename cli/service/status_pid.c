// quiet status --pid
#include "cli/printable.h"
#include "cli/service/commands.h"
#include "cli/service/common.h"
#include "cli/service/diagnosis.h"
#include "cli/service/print.h"
#include "cli/service/strings.h"

#include <stdlib.h>

static void print_fact(const char *heading, const char *value, const char *remark) {
    printf("  %-9s  ", heading);
    printable_write(stdout, text_of(value));
    puts(remark);
}

static void print_as_text(const struct diagnosis *found) {
    printf("%d (", found->process.pid);
    printable_write(stdout, text_of(found->process.program));
    if (found->reason != NULL) {
        printf("): not filtered: %s\n", found->reason);
    } else if (found->relay != 0) {
        printf("): filtered by the relay, process %d\n", found->relay);
    } else {
        printf("): filtered by the library, which %s\n",
               found->is_preloaded ? "is preloaded" : "the application has attached or linked");
    }
    if (*found->library != '\0') {
        print_fact("library", found->library,
                   found->is_library_replaced ? " (replaced or deleted since the start)" : "");
    }
    if (*found->service != '\0') {
        print_fact("service", found->service,
                   found->is_paused ? " (paused: every line passes)" : "");
    }
    for (const char *path = NULL; (path = strings_next(&found->rule_files, path)) != NULL;) {
        print_fact("rule file", path,
                   strings_have(&found->changed_files, path) ? " (changed since it was loaded)"
                                                             : "");
    }
    for (const char *error = NULL; (error = strings_next(&found->errors, error)) != NULL;) {
        print_fact("error", error, "");
    }
    for (const char *entry = NULL; (entry = strings_next(&found->variables, entry)) != NULL;) {
        print_fact("variable", entry, "");
    }
    if (found->is_inferred) {
        print_fact("note", "inferred from its environment, which a server may overwrite", "");
    }
}

static void print_string_field(const char *key, const char *value) {
    printf(", \"%s\": ", key);
    print_json_string(value != NULL && *value != '\0' ? value : NULL);
}

static void print_bool_field(const char *key, bool value) {
    printf(", \"%s\": %s", key, value ? "true" : "false");
}

static void print_list_field(const char *key, const struct buffer *strings) {
    printf(", \"%s\": ", key);
    print_json_strings(strings);
}

static void print_as_json(const struct diagnosis *found) {
    printf("{\"pid\": %d", found->process.pid);
    print_string_field("program", found->process.program);
    print_bool_field("filtered", found->reason == NULL);
    print_string_field("reason", found->reason);
    print_string_field("library", found->library);
    print_bool_field("library_replaced", found->is_library_replaced);
    print_bool_field("preloaded", found->is_preloaded && *found->library != '\0');
    printf(found->relay != 0 ? ", \"relay\": %d" : ", \"relay\": null", found->relay);
    print_string_field("service", found->service);
    print_bool_field("paused", found->is_paused);
    print_list_field("rule_files", &found->rule_files);
    print_list_field("changed_files", &found->changed_files);
    print_list_field("errors", &found->errors);
    print_list_field("variables", &found->variables);
    print_bool_field("inferred", found->is_inferred);
    puts("}");
}

int command_status_of_process(const struct options *options) {
    char *end = NULL;
    const long pid = strtol(options->pid, &end, 10);
    if (*end != '\0' || pid <= 0 || pid > INT_MAX) {
        report_error("--pid needs the number of one process, not \"%s\"", options->pid);
        return EXIT_USAGE;
    }
    if (options->operands[0] != NULL || options->prometheus) {
        report_error("--pid goes with neither a service nor --prometheus");
        return EXIT_USAGE;
    }
    use_unfiltered_stdout();
    static struct diagnosis diagnosis;
    if (!diagnose((pid_t)pid, &diagnosis)) {
        return EXIT_FAILURE;
    }
    if (options->json) {
        print_as_json(&diagnosis);
    } else {
        print_as_text(&diagnosis);
    }
    return diagnosis.reason == NULL ? EXIT_SUCCESS : EXIT_FAILURE;
}

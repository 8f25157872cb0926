#include "cli/service/table.h"

#include "base/clock.h"
#include "cli/printable.h"
#include "cli/report.h"

#include <inttypes.h>

enum {
    PROCESSES_SHOWN = 12,
    AGE_WIDTH = 8,
};

static const char *const HEADINGS[OUTCOME_COUNT] = {"MATCHED", "DROPPED", "ROUTED", "FAILED"};

struct layout {
    bool colours;
    int name_width;
    int count_widths[OUTCOME_COUNT];
};

static int print_age(int64_t then_ms) {
    static const struct {
        int64_t seconds;
        char letter;
    } UNITS[] = {{86400, 'd'}, {3600, 'h'}, {60, 'm'}};
    const int64_t seconds = clock_wall_ms() / 1000 - then_ms / 1000;
    for (size_t i = 0; i < sizeof UNITS / sizeof *UNITS; i++) {
        if (seconds >= 2 * UNITS[i].seconds) {
            return printf("%" PRId64 "%c ago", seconds / UNITS[i].seconds, UNITS[i].letter);
        }
    }
    return printf("%" PRId64 "s ago", seconds > 0 ? seconds : 0);
}

static void print_strings(struct string_list strings) {
    for (size_t i = 0; i < strings.count; i++) {
        fputs(i > 0 ? " " : "", stdout);
        printable_write(stdout, text_of(strings.items[i]));
    }
}

static void print_process_count(size_t count) {
    printf("%zu process%s", count, count == 1 ? "" : "es");
}

static void print_heading(const struct service_stats *stats, bool colours) {
    const char *plain = colour_code(colours, COLOUR_NONE);
    printf("%s%s%s: ", colour_code(colours, COLOUR_BOLD), stats->service->label, plain);
    if (stats->service->processes == 0) {
        fputs("ended", stdout);
    } else {
        print_process_count(stats->service->processes);
    }
    if (stats->is_paused || stats->is_partly_paused) {
        printf(", %s%spaused%s", colour_code(colours, COLOUR_YELLOW),
               stats->is_partly_paused ? "partly " : "", plain);
    }
    printf(", user %s", stats->service->user);
    if (stats->rule_files.count > 0) {
        fputs(" (rules: ", stdout);
        print_strings(stats->rule_files);
        putchar(')');
    }
    fputs(", started ", stdout);
    print_age(stats->started_ms);
    if (stats->reloads > 0) {
        printf(", %" PRIu32 " reload%s", stats->reloads, plural_s(stats->reloads));
    }
    if (stats->reload_failures > 0) {
        printf(", %" PRIu32 " refused reload%s", stats->reload_failures,
               plural_s(stats->reload_failures));
    }
    putchar('\n');
}

// Neighbours that run one program are listed behind its name.
static void print_processes(const char *before, struct process_set set) {
    char program[16] = "";
    for (size_t i = 0; i < set.visible && i < PROCESSES_SHOWN; i++) {
        const char *next = proc_program(set.pids[i]);
        if (i == 0 || strcmp(next, program) != 0) {
            fputs(i == 0 ? before : ", ", stdout);
            printable_write(stdout, text_of(next));
            snprintf(program, sizeof program, "%s", next);
        }
        printf(" %d", set.pids[i]);
    }
    puts(set.visible > PROCESSES_SHOWN ? " ..." : "");
}

void print_exceptions(const struct service_stats *stats) {
    if (stats->without_rules.count > 0) {
        fputs("  an error in the rules turned filtering off in ", stdout);
        print_process_count(stats->without_rules.count);
        print_processes(": ", stats->without_rules);
    }
    if (stats->with_show.count > 0) {
        fputs("  QUIET_SHOW=", stdout);
        print_strings(stats->show);
        fputs(" lets lines pass in ", stdout);
        print_process_count(stats->with_show.count);
        print_processes(": ", stats->with_show);
    }
}

static int larger(int one, int other) {
    return one > other ? one : other;
}

static struct layout measure(const struct service_stats *stats, bool colours) {
    struct layout layout = {.colours = colours, .name_width = (int)strlen("RULE")};
    for (size_t i = 0; i < stats->rule_count; i++) {
        const struct rule_stats *rule = &stats->rules[i];
        layout.name_width = larger(layout.name_width, (int)strlen(rule->name));
        for (enum outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++) {
            const int digits = snprintf(NULL, 0, "%" PRIu64, rule->counts[outcome]);
            int *width = &layout.count_widths[outcome];
            *width = larger(*width, larger(digits, (int)strlen(HEADINGS[outcome])));
        }
    }
    return layout;
}

static void print_rule(const struct rule_stats *rule, const struct layout *layout) {
    const bool has_matched = rule->counts[OUTCOME_MATCHED] > 0;
    const bool has_failed = rule->counts[OUTCOME_FAILED] > 0;
    const bool is_coloured = layout->colours && (has_failed || !has_matched);
    printf("  %s%-*s", colour_code(is_coloured, has_failed ? COLOUR_RED : COLOUR_FAINT),
           layout->name_width, rule->name);
    for (enum outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++) {
        printf("  %*" PRIu64, layout->count_widths[outcome], rule->counts[outcome]);
    }
    fputs("  ", stdout);
    const int width = has_matched ? print_age(rule->last_us / 1000) : printf("never");
    printf("%*s  %s", larger(AGE_WIDTH - width, 0), "", rule->action);
    if (*rule->destination != '\0') {
        printf(strcmp(rule->action, "route") == 0 ? " to %s" : ", dropped to %s",
               rule->destination);
    }
    printf("%s%s%s\n", has_failed ? " (has failed)" : "", rule->is_removed ? " (removed)" : "",
           colour_code(is_coloured, COLOUR_NONE));
}

void print_table(const struct service_stats *stats, bool colours) {
    print_heading(stats, colours);
    const struct process_set processes = stats_processes(stats->service);
    if (processes.visible > 0) {
        print_processes("  ", processes);
    }
    print_exceptions(stats);
    if (stats->rule_count == 0) {
        puts("  no rules");
        return;
    }
    const struct layout layout = measure(stats, colours);
    printf("  %-*s", layout.name_width, "RULE");
    for (enum outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++) {
        printf("  %*s", layout.count_widths[outcome], HEADINGS[outcome]);
    }
    printf("  %-*s  ACTION\n", AGE_WIDTH, "LAST");
    for (size_t i = 0; i < stats->rule_count; i++) {
        print_rule(&stats->rules[i], &layout);
    }
}

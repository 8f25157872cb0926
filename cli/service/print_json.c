#include "cli/report.h"
#include "cli/service/print.h"
#include "cli/service/processes.h"
#include "cli/service/strings.h"
#include "engine/json.h"

#include <inttypes.h>
#include <time.h>

void print_time(int64_t wall_ms) {
    static const int64_t YEAR_10000_MS = 253402300800000;
    wall_ms = wall_ms > 0 && wall_ms < YEAR_10000_MS ? wall_ms : 0;
    struct tm calendar;
    char text[32];
    strftime(text, sizeof text, "%FT%T", gmtime_r(&(time_t){wall_ms / 1000}, &calendar));
    printf("%s.%03dZ", text, (int)(wall_ms % 1000));
}

void print_json_string(const char *string) {
    if (string == NULL) {
        fputs("null", stdout);
        return;
    }
    struct buffer escaped = {0};
    json_append_escaped(&escaped, text_of(string));
    require_memory(buffer_append_byte(&escaped, '\0') && !escaped.failed);
    printf("\"%s\"", escaped.bytes);
    buffer_free(&escaped);
}

void print_json_strings(const struct buffer *strings) {
    putchar('[');
    for (const char *string = NULL; (string = strings_next(strings, string)) != NULL;) {
        fputs(string > strings->bytes ? ", " : "", stdout);
        print_json_string(string);
    }
    putchar(']');
}

static void print_string(const char *key, const char *value) {
    printf("\"%s\": ", key);
    print_json_string(value);
}

static void print_quoted_time(int64_t wall_ms) {
    putchar('"');
    print_time(wall_ms);
    putchar('"');
}

static void print_pids(const char *key, const struct buffer *found) {
    printf(", \"%s\": [", key);
    const struct member *members = (const struct member *)found->bytes;
    for (size_t i = 0; i < found->length / sizeof *members; i++) {
        printf("%s%d", i > 0 ? ", " : "", members[i].pid);
    }
    putchar(']');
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
    printf(", \"reloads\": %" PRIu32, stats->reloads);
    struct buffer members = {0};
    find_members(stats->service, &members);
    print_pids("pids", &members);
    buffer_free(&members);
    print_pids("pids_without_rules", &stats->without_rules.members);
    print_pids("pids_with_show", &stats->with_show.members);
    printf(", \"config_ok\": %s, \"reload_failures\": %" PRIu32 ", \"rule_files\": ",
           stats->without_rules.count == 0 ? "true" : "false", stats->reload_failures);
    print_json_strings(&stats->rule_files);
    fputs(", \"rules\": [", stdout);
    for (size_t i = 0; i < stats->rule_count; i++) {
        fputs(i > 0 ? ", " : "", stdout);
        print_rule(&stats->rules[i]);
    }
    fputs("]}", stdout);
}

// quiet audit: runs a command, and finds the libraries' messages that no rule took, and the rules
// that took nothing.
#include "cli/audit/findings.h"
#include "cli/commands.h"
#include "cli/relay/child.h"
#include "cli/relay/supervisor.h"
#include "cli/report.h"
#include "cli/run/inspect.h"
#include "cli/run/preload.h"
#include "cli/suggest/merge.h"
#include "cli/suggest/messages.h"
#include "cli/suggest/recording.h"
#include "loader/builtin.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/wait.h>

enum {
    READ_EVERY_MS = 20
};

struct audit {
    struct ruleset *rules;
    bool *is_used; // for each rule
    struct messages messages[STREAM_COUNT];
    struct findings findings;
};

static void add_line(void *context, const struct recorded_line *line) {
    struct audit *audit = context;
    bool is_known = line->rule_from_end > 0;
    // A higher number is that of a rule which the application has added.
    if (is_known && line->rule_from_end <= audit->rules->count) {
        const size_t index = audit->rules->count - line->rule_from_end;
        audit->is_used[index] = true;
        is_known = !audit->rules->rules[index].is_fallback;
    }
    struct messages *messages = &audit->messages[line->origin->stream];
    messages->table = &audit->findings.table;
    if (is_known || line->is_repeat || !origin_shows_library(line->origin)) {
        messages_finish(messages);
    } else {
        line->origin->emitter->lines += matches("[^ \\t]", line->text);
        messages_add(messages, line->origin, line->text);
    }
}

// Runs the command with this process's own stdout and stderr, and reads its records. Returns 0, or
// the exit status for an error that it has reported.
static int run_recorded(const struct options *options, struct audit *audit, int *wait_status) {
    // With the first, nothing would be recorded. With the second, a running service could be
    // paused.
    unsetenv("QUIET_OFF");
    unsetenv("QUIET_SERVICE");
    struct recording recording = {.handle = add_line, .context = audit};
    struct child child;
    int failure = EXIT_NOT_STARTED;
    if (recording_open(&recording) && preload_prepare(options->config.bytes, options->drop)) {
        failure = child_start_unpiped(&child, options->operands);
    }
    for (bool has_ended = failure != 0; !has_ended;) {
        has_ended = child_wait(&child, READ_EVERY_MS, wait_status);
        recording_catch_up(&recording);
    }
    recording_close(&recording);
    return failure;
}

// Returns what the user typed for a rule that has no name of its own, or else its name.
static const char *label_of(const struct rule *rule) {
    if (rule->mute != NULL) {
        return rule->mute;
    }
    if (strcmp(rule->file, "QUIET_DROP") == 0) {
        return regex_pattern(rule->pattern);
    }
    return strcmp(rule->file, "QUIET_DROP_LIBRARY") == 0 ? rule->library : rule->tally->name;
}

// Rules of one name count as one, and are reported at the first of them.
static bool is_unused(const struct audit *audit, const struct rule *rule) {
    if (rule->is_from_preset || rule->file == builtin_default.name ||
        rule->action == ACTION_REMEMBER) {
        return false;
    }
    for (size_t i = 0; i < audit->rules->count; i++) {
        const struct rule *other = &audit->rules->rules[i];
        if (other->tally == rule->tally && (audit->is_used[i] || other < rule) &&
            strcmp(label_of(other), label_of(rule)) == 0) {
            return false;
        }
    }
    return true;
}

static void finish_findings(struct audit *audit) {
    struct findings *findings = &audit->findings;
    for (size_t i = 0; i < STREAM_COUNT; i++) {
        messages_finish(&audit->messages[i]);
    }
    merge_groups(&findings->table);
    findings->libraries = origin_libraries();
    for (size_t i = 0; i < audit->rules->count; i++) {
        if (is_unused(audit, &audit->rules->rules[i])) {
            findings->unused.items[findings->unused.count++] = label_of(&audit->rules->rules[i]);
        }
    }
}

static bool write_json(const char *path, const struct findings *findings, int wait_status) {
    FILE *file = fopen(path, "we");
    if (file != NULL) {
        const bool was_killed = WIFSIGNALED(wait_status);
        findings_print_json(file, findings,
                            was_killed ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status));
    }
    if (file == NULL || fclose(file) != 0) {
        report_error("cannot write %s: %s", path, strerror(errno));
        return false;
    }
    return true;
}

static int report(const struct options *options, const struct findings *findings, int wait_status) {
    const bool is_saved =
        options->json_file == NULL || write_json(options->json_file, findings, wait_status);
    char *obstacle = inspect_obstacle(options->operands[0]);
    if (obstacle != NULL) {
        report_warning("%s, so its own output was neither filtered nor audited", obstacle);
        free(obstacle);
    } else if (findings->libraries == NULL) {
        fputs("quiet: no new output from libraries\n", stderr);
    }
    findings_print(stderr, findings);
    if (wait_status != 0) {
        supervisor_exit_like(wait_status);
    }
    const unsigned found = (findings->libraries != NULL ? FAIL_ON_NEW : 0) |
                           (findings->unused.count > 0 ? FAIL_ON_UNUSED : 0);
    return is_saved && (found & options->fail_on) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

int command_audit(const struct options *options) {
    if (options->operands[0] == NULL) {
        report_error("name the command to run, as in `quiet audit -- app`");
        return EXIT_USAGE;
    }
    struct load_request request = options_request(options);
    request.record = NULL; // of an outer audit
    static struct audit audit;
    audit.rules = load_rules(&request);
    if (audit.rules == NULL) {
        return EXIT_NOT_STARTED;
    }
    audit.is_used = calloc(audit.rules->count + 1, sizeof(bool));
    audit.findings.unused.items = calloc(audit.rules->count + 1, sizeof(const char *));
    require_memory(audit.is_used != NULL && audit.findings.unused.items != NULL);
    int wait_status = 0;
    const int failure = run_recorded(options, &audit, &wait_status);
    if (failure != 0) {
        return failure;
    }
    finish_findings(&audit);
    return report(options, &audit.findings, wait_status);
}

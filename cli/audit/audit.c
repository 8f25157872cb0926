// quiet audit
#include "cli/audit/findings.h"
#include "cli/commands.h"
#include "cli/relay/child.h"
#include "cli/relay/supervisor.h"
#include "cli/run/inspect.h"
#include "cli/run/preload.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/wait.h>

enum {
    READ_EVERY_MS = 20
};

// Runs the command with this process's own stdout and stderr, and adds its records to the findings.
// Returns 0, or the exit status for an error that it has reported.
static int run_recorded(const struct options *options, struct audit_findings *findings,
                        int *wait_status) {
    char *obstacle = inspect_obstacle(options->operands[0]);
    if (obstacle != NULL) {
        report_warning("%s, so its own output is neither filtered nor audited", obstacle);
        free(obstacle);
    }
    // With the first, nothing would be recorded. With the second, a running service could be
    // paused.
    unsetenv("QUIET_OFF");
    unsetenv("QUIET_SERVICE");
    struct recording recording = {.handle = findings_add, .context = findings};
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

static bool write_json(const char *path, const struct audit_findings *findings, int wait_status) {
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

static int report(const struct options *options, const struct audit_findings *findings,
                  int wait_status) {
    const bool is_saved =
        options->json_file == NULL || write_json(options->json_file, findings, wait_status);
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
    struct ruleset *rules = load_rules(&request);
    if (rules == NULL) {
        return EXIT_NOT_STARTED;
    }
    struct audit_findings *findings = findings_create(rules);
    int wait_status = 0;
    int status = run_recorded(options, findings, &wait_status);
    if (status == 0) {
        findings_finish(findings);
        status = report(options, findings, wait_status);
    }
    findings_free(findings);
    ruleset_free(rules);
    return status;
}

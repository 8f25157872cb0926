// quiet suggest
#include "cli/commands.h"
#include "cli/relay/child.h"
#include "cli/report.h"
#include "cli/run/inspect.h"
#include "cli/run/preload.h"
#include "cli/suggest/line_reader.h"
#include "cli/suggest/merge.h"
#include "cli/suggest/render.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

// These would change what the command prints, or have it join a running service.
static const char *const CONTROL_VARIABLES[] = {
    "QUIET_OFF", "QUIET_SHOW", "QUIET_LEVEL", "QUIET_DROP_LIBRARY", "QUIET_SERVICE",
};

static int read_logs(char *const *paths, struct analysis *analysis) {
    for (; *paths != NULL; paths++) {
        struct line_reader line_reader = {.analysis = analysis, .stream = STREAM_STDERR};
        const bool is_read = pump_log(*paths, &LINE_READER_CONSUMER, &line_reader);
        if (!is_read && inspect_is_command(*paths)) {
            report_note("to run it, use `quiet suggest -- %s ...`", *paths);
        }
        if (!is_read || line_reader.refused) {
            return EXIT_FAILURE;
        }
    }
    return EXIT_SUCCESS;
}

// A command that fails has still printed its noise, but perhaps not all of it.
static void note_ending(const char *command, int status) {
    if (WIFSIGNALED(status)) {
        report_note("%s was ended by a signal: %s", command, strsignal(WTERMSIG(status)));
    } else if (WEXITSTATUS(status) != 0) {
        report_note("%s exited with status %d", command, WEXITSTATUS(status));
    }
}

static int read_output(char *const *argv, struct analysis *analysis, struct recording *recording) {
    struct child child;
    const int failure = child_start(&child, argv, false);
    if (failure != 0) {
        return failure;
    }
    struct line_reader line_readers[STREAM_COUNT];
    for (enum stream i = STREAM_STDOUT; i < STREAM_COUNT; i++) {
        line_readers[i] =
            (struct line_reader){.analysis = analysis, .stream = i, .recording = recording};
        child.outputs[i].consumer = &LINE_READER_CONSUMER;
        child.outputs[i].context = &line_readers[i];
    }
    const int status = child_attend(&child);
    for (size_t i = 0; i < STREAM_COUNT; i++) {
        if (child.outputs[i].fd >= 0) {
            pump_close(&child.outputs[i]);
        }
    }
    note_ending(argv[0], status);
    return EXIT_SUCCESS;
}

static int read_command(char *const *argv, struct analysis *analysis) {
    char *obstacle = inspect_obstacle(argv[0]);
    if (obstacle != NULL) {
        report_note("%s, so its own lines cannot be told from a library's", obstacle);
        free(obstacle);
    }
    struct recording recording;
    int status = EXIT_NOT_STARTED;
    if (recording_open(&recording) && preload_prepare(recording.rule_file, "")) {
        for (size_t i = 0; i < sizeof CONTROL_VARIABLES / sizeof *CONTROL_VARIABLES; i++) {
            unsetenv(CONTROL_VARIABLES[i]);
        }
        status = read_output(argv, analysis, &recording);
    }
    recording_close(&recording);
    return status;
}

// Only the options count, and neither the variables nor the default files. False after reporting a
// error.
static bool load_given_rules(const struct options *options, struct ruleset **rules) {
    struct load_request request = options_request(options);
    request.config = options->config.length > 0 ? request.config : NULL;
    request.drop = options->drop;
    request.drop_library = options->drop_library.length > 0 ? request.drop_library : NULL;
    request.show = NULL;
    if (request.config == NULL && request.drop == NULL && request.drop_library == NULL) {
        return true;
    }
    request.program = options->after_dashes ? basename(options->operands[0]) : NULL;
    *rules = load_rules(&request);
    return *rules != NULL;
}

int command_suggest(const struct options *options) {
    static struct analysis analysis;
    static struct suggestions suggestions;
    const struct policy policy = {options->after_dashes, options->all, options->min_count};
    if (options->operands[0] == NULL && (policy.from_command || isatty(STDIN_FILENO))) {
        report_error("name a log, or a command as in `quiet suggest -- app > my.conf`");
        return EXIT_USAGE;
    }
    struct ruleset *given = NULL;
    if (!load_given_rules(options, &given)) {
        return EXIT_FAILURE;
    }
    analysis_begin(&analysis, given, policy.all);
    const int status = policy.from_command ? read_command(options->operands, &analysis)
                                           : read_logs(options_logs(options), &analysis);
    if (status == EXIT_SUCCESS) {
        merge_groups(&analysis.template_table);
        suggestions_make(&analysis.template_table, &policy, &suggestions);
        render_rule_file(&analysis, &policy, &suggestions);
        fflush(stdout);
        render_outcome(&analysis, &policy, &suggestions);
    }
    suggestions_free(&suggestions);
    analysis_free(&analysis);
    return status;
}

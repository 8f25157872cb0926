// quiet suggest
#include "cli/commands.h"
#include "cli/relay/child.h"
#include "cli/report.h"
#include "cli/run/inspect.h"
#include "cli/run/preload.h"
#include "cli/suggest/merge.h"
#include "cli/suggest/render.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

// These would change what the command prints, or have it join a running service.
static const char *const CONTROL_VARIABLES[] = {
    "QUIET_OFF", "QUIET_SHOW", "QUIET_LEVEL", "QUIET_MUTE", "QUIET_SERVICE",
};

static int read_logs(char *const *paths, struct analysis *analysis) {
    for (; *paths != NULL; paths++) {
        const bool is_read =
            pump_log(*paths, &ANALYSIS_CONSUMER, &analysis->streams[STREAM_STDERR]);
        if (!is_read && inspect_is_command(*paths)) {
            report_note("to run it, use `quiet suggest -- %s ...`", *paths);
        }
        if (!is_read || analysis->has_refused) {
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

static int read_output(char *const *argv, struct analysis *analysis) {
    struct child child;
    const int failure = child_start(&child, argv, false);
    if (failure != 0) {
        return failure;
    }
    for (size_t i = 0; i < STREAM_COUNT; i++) {
        child.outputs[i].consumer = &ANALYSIS_CONSUMER;
        child.outputs[i].context = &analysis->streams[i];
    }
    const int status = child_attend(&child);
    for (size_t i = 0; i < STREAM_COUNT; i++) {
        if (child.outputs[i].fd >= 0) {
            pump_close(&child.outputs[i]);
        }
    }
    note_ending(argv[0], status);
    const uint64_t unrecorded = analysis->recording->unrecorded;
    if (unrecorded > 0) {
        report_note("the preload did not see %" PRIu64 " line%s whole; for lines of the dynamic "
                    "loader or a static program, use `quiet run --relay`",
                    unrecorded, plural_s(unrecorded));
    }
    return EXIT_SUCCESS;
}

static int read_command(char *const *argv, struct analysis *analysis) {
    char *obstacle = inspect_obstacle(argv[0]);
    if (obstacle != NULL) {
        report_note("%s, so its own lines cannot be told from a library's", obstacle);
        free(obstacle);
    }
    static struct recording recording;
    analysis->recording = &recording;
    int status = EXIT_NOT_STARTED;
    if (recording_open(&recording) && preload_prepare("", "")) {
        // An empty list drops nothing, and keeps the default rule file from being read.
        require_memory(setenv("QUIET_DROP_LIBRARY", ",", 1) == 0);
        for (size_t i = 0; i < sizeof CONTROL_VARIABLES / sizeof *CONTROL_VARIABLES; i++) {
            unsetenv(CONTROL_VARIABLES[i]);
        }
        status = read_output(argv, analysis);
    }
    recording_close(&recording);
    return status;
}

// The rule file has gone to stdout, which the user has most likely redirected.
static void report_outcome(const struct analysis *analysis, const struct suggestions *suggestions) {
    const struct options *options = analysis->options;
    const uint64_t removed = analysis->preset_lines + suggestions->lines_taken;
    if (options->only.count > 0 && analysis->table.count == 0) {
        report_warning("no rule, as none of the %" PRIu64 " lines contains the text of --only",
                       analysis->lines - analysis->given_lines);
    } else if (removed + suggestions->count + suggestions->left_out == 0) {
        report_note("no rule, as no line came %" PRIu64 " times or more (lines read: %" PRIu64 ")",
                    options->min_count ?: DEFAULT_MIN_COUNT,
                    analysis->lines - analysis->given_lines);
    } else {
        report_note("%" PRIu64 " of %" PRIu64
                    " lines would be dropped; read the file before you use it",
                    removed, analysis->lines);
    }
}

int command_suggest(const struct options *options) {
    if (options->operands[0] == NULL && (options->after_dashes || isatty(STDIN_FILENO))) {
        report_error("name a log, or a command as in `quiet suggest -- app > my.conf`");
        return EXIT_USAGE;
    }
    struct analysis *analysis = analysis_create(options);
    if (analysis == NULL) {
        return EXIT_FAILURE;
    }
    const int status = options->after_dashes ? read_command(options->operands, analysis)
                                             : read_logs(options_logs(options), analysis);
    if (status == EXIT_SUCCESS) {
        static struct suggestions suggestions;
        merge_groups(&analysis->table);
        suggestions_make(&analysis->table, options, &suggestions);
        render_rule_file(stdout, analysis, &suggestions);
        fflush(stdout);
        report_outcome(analysis, &suggestions);
        suggestions_free(&suggestions);
    }
    analysis_free(analysis);
    return status;
}

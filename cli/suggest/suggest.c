// quiet suggest
#include "cli/commands.h"
#include "cli/relay/child.h"
#include "cli/report.h"
#include "cli/run/inspect.h"
#include "cli/run/preload.h"
#include "cli/suggest/line_reader.h"
#include "cli/suggest/merge.h"
#include "cli/suggest/render.h"
#include "loader/builtin.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

// These would change what the command prints, or have it join a running service.
static const char *const CONTROL_VARIABLES[] = {
    "QUIET_OFF", "QUIET_SHOW", "QUIET_LEVEL", "QUIET_MUTE", "QUIET_SERVICE",
};

// These presets would apply to any log, as they move or cap whatever is printed.
static const char GENERAL_PRESETS[] = "@floods:@json-stdout:@json-wrap:@jsonrpc:";

static int read_logs(char *const *paths, struct analysis *analysis) {
    for (; *paths != NULL; paths++) {
        struct line_reader reader = {.analysis = analysis, .stream = STREAM_STDERR};
        const bool is_read = pump_log(*paths, &LINE_READER_CONSUMER, &reader);
        if (!is_read && inspect_is_command(*paths)) {
            report_note("to run it, use `quiet suggest -- %s ...`", *paths);
        }
        if (!is_read || reader.has_refused) {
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
    struct line_reader readers[STREAM_COUNT];
    for (enum stream i = STREAM_STDOUT; i < STREAM_COUNT; i++) {
        readers[i] =
            (struct line_reader){.analysis = analysis, .stream = i, .recording = recording};
        child.outputs[i].consumer = &LINE_READER_CONSUMER;
        child.outputs[i].context = &readers[i];
    }
    const int status = child_attend(&child);
    for (size_t i = 0; i < STREAM_COUNT; i++) {
        if (child.outputs[i].fd >= 0) {
            pump_close(&child.outputs[i]);
        }
    }
    note_ending(argv[0], status);
    if (recording->unrecorded > 0) {
        report_note("the preload did not see %" PRIu64 " line%s whole; for lines of the dynamic "
                    "loader or a static program, use `quiet run --relay`",
                    recording->unrecorded, plural_s(recording->unrecorded));
    }
    return EXIT_SUCCESS;
}

static int read_command(char *const *argv, struct analysis *analysis) {
    char *obstacle = inspect_obstacle(argv[0]);
    if (obstacle != NULL) {
        report_note("%s, so its own lines cannot be told from a library's", obstacle);
        free(obstacle);
    }
    struct recording recording = {0};
    int status = EXIT_NOT_STARTED;
    if (recording_open(&recording) && preload_prepare("", "")) {
        // An empty list drops nothing, and keeps the default rule file from being read.
        require_memory(setenv("QUIET_DROP_LIBRARY", ",", 1) == 0);
        for (size_t i = 0; i < sizeof CONTROL_VARIABLES / sizeof *CONTROL_VARIABLES; i++) {
            unsetenv(CONTROL_VARIABLES[i]);
        }
        status = read_output(argv, analysis, &recording);
    }
    recording_close(&recording);
    return status;
}

// Only the options count, and neither the variables nor the default files. Returns false after
// reporting an error.
static bool load_given_rules(const struct options *options, struct ruleset **rules) {
    const struct load_request request = {
        .config = options->config.bytes,
        .drop = options->drop,
        .drop_library = options->drop_library.bytes,
        .mute = options->mute.bytes,
        .home = getenv("HOME"),
        .program = options->after_dashes ? basename(options->operands[0]) : NULL,
        .report = report_load_error,
    };
    if (request.config == NULL && request.drop == NULL && request.drop_library == NULL &&
        request.mute == NULL) {
        return true;
    }
    *rules = load_rules(&request);
    return *rules != NULL;
}

static struct ruleset *load_library_presets(void) {
    struct buffer list = {0};
    for (size_t i = 0; i < builtin_preset_count; i++) {
        char *entry = NULL;
        require_memory(asprintf(&entry, "%c%s:", PRESET_MARK, builtin_presets[i].name) >= 0);
        buffer_append_string(&list, strstr(GENERAL_PRESETS, entry) == NULL ? entry : "");
        free(entry);
    }
    require_memory(buffer_append_byte(&list, '\0') && !list.failed);
    struct ruleset *presets = load_rules(&(struct load_request){.config = list.bytes});
    require_memory(presets != NULL);
    buffer_free(&list);
    return presets;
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
        report_note(
            "%" PRIu64 " of %" PRIu64
            " lines would be dropped; rules: %zu, and %zu commented out; read them before use",
            removed, analysis->lines, suggestions->active,
            suggestions->count - suggestions->active);
    }
}

int command_suggest(const struct options *options) {
    if (options->operands[0] == NULL && (options->after_dashes || isatty(STDIN_FILENO))) {
        report_error("name a log, or a command as in `quiet suggest -- app > my.conf`");
        return EXIT_USAGE;
    }
    struct ruleset *given = NULL;
    if (!load_given_rules(options, &given)) {
        return EXIT_FAILURE;
    }
    // A preset would take more than the messages of --only.
    struct ruleset *presets = options->only.count == 0 ? load_library_presets() : NULL;
    struct analysis *analysis = analysis_create(options, given, presets);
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

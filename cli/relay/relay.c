#include "cli/relay/relay.h"

#include "base/kernel.h"
#include "cli/filter/outbox.h"
#include "cli/relay/child.h"
#include "cli/relay/relaying.h"
#include "cli/relay/supervisor.h"
#include "cli/relay/witness.h"
#include "cli/report.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    FAILURE_BYTES = 128
};

// Only one pipe keeps the order of stdout and stderr, and only two tell them apart.
static bool one_pipe_will_do(const struct ruleset *rules) {
    for (const struct rule *rule = rules->rules; rule < rules->rules + rules->count; rule++) {
        if (rule->on_stream[STREAM_STDOUT] != rule->on_stream[STREAM_STDERR]) {
            return false;
        }
    }
    struct stat status;
    return fstat(STDOUT_FILENO, &status) == 0 &&
           kernel_refers_to(STDERR_FILENO, file_id_of(&status));
}

// The command's write to the pipe succeeded, so it cannot report this itself.
static bool report_lost_output(void) {
    for (enum stream stream = STREAM_STDOUT; stream < STREAM_COUNT; stream++) {
        if (outbox_has_lost(stream)) {
            report_error("cannot write to %s: %s", STREAM_NAMES[stream],
                         strerror(outbox_error(stream)));
            return true;
        }
    }
    return false;
}

// False if the command succeeded, or was only told to end.
static bool describe_failure(const char *name, int status, char *text) {
    if (WIFEXITED(status)) {
        snprintf(text, FAILURE_BYTES, "%s exited with status %d", name, WEXITSTATUS(status));
        return status != 0;
    }
    const int signal = WTERMSIG(status);
    snprintf(text, FAILURE_BYTES, "%s was killed by signal %d (%s)", name, signal,
             strsignal(signal));
    return signal != SIGTERM && signal != SIGINT && signal != SIGHUP && signal != SIGPIPE;
}

// What the command left running keeps a relay in the background, for which nobody waits. In a
// session of its own, that relay outlives the signals that such a process survives.
static bool hand_over_to_background(void) {
    const pid_t background = fork();
    if (background == 0) {
        setsid();
        supervisor_start(0, -1);
    }
    return background > 0;
}

int relay(struct ruleset *rules, char *const *argv) {
    witness_start(); // before this process joins a service, or the witness would be a member too
    static struct relaying relaying;
    relaying_begin(&relaying, rules);
    struct child child;
    const int failure = child_start(&child, argv, one_pipe_will_do(rules));
    if (failure != 0) {
        return failure;
    }
    relaying_attach(&relaying, &child);
    const int status = child_attend(&child);
    char failure_text[FAILURE_BYTES];
    const bool has_failed = describe_failure(basename(argv[0]), status, failure_text);
    relaying_after_child(&relaying, has_failed ? failure_text : NULL);
    if (pump_remainder(child.outputs, child.count) || !hand_over_to_background()) {
        pump(child.outputs, child.count, -1);
        relaying_conclude(&relaying);
    }
    const bool has_lost_output = report_lost_output();
    supervisor_exit_like(has_lost_output && status == 0 ? W_EXITCODE(EXIT_FAILURE, 0) : status);
}

#include "cli/relay/relay.h"

#include "base/kernel.h"
#include "cli/relay/child.h"
#include "cli/filter/outbox.h"
#include "cli/report.h"
#include "cli/relay/relaying.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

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

// The command's write to the pipe succeeded, so it cannot report this itself. A reader that has
// gone wants no more, and that is no loss.
static bool report_lost_output(void) {
    for (enum stream stream = STREAM_STDOUT; stream < STREAM_COUNT; stream++) {
        const int error = outbox_error(stream);
        if (error != 0 && error != EPIPE) {
            report_error("cannot write to %s: %s", STREAM_NAMES[stream], strerror(error));
            return true;
        }
    }
    return false;
}

static int end_like(int status) {
    if (!WIFSIGNALED(status)) {
        return WEXITSTATUS(status);
    }
    // A core file of the relay would replace the command's.
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    signal(WTERMSIG(status), SIG_DFL);
    raise(WTERMSIG(status));
    return 128 + WTERMSIG(status);
}

int relay(struct ruleset *rules, char *const *argv) {
    struct relaying relaying;
    relaying_begin(&relaying, rules);
    struct child child;
    const int failure = child_start(&child, argv, one_pipe_will_do(rules));
    if (failure != 0) {
        relaying_free(&relaying);
        return failure;
    }
    for (size_t i = 0; i < child.count; i++) {
        relaying_add(&relaying, &child.outputs[i], child.pid);
    }
    const int status = child_attend(&child);
    // What the command left running keeps a relay, and the caller does not wait for either.
    const bool is_handed_over = !pump_remainder(child.outputs, child.count) && fork() > 0;
    if (!is_handed_over) {
        pump(child.outputs, child.count, -1);
        relaying_conclude(&relaying);
    }
    relaying_free(&relaying);
    const bool has_lost_output = report_lost_output();
    return has_lost_output && status == 0 ? EXIT_FAILURE : end_like(status);
}

// For tests in which nobody reads a command's output. The harness reads only while a test waits in
// it, so the pipes of a command that was just started fill up.
#pragma once

#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/baseline.h"
#include "tests/support/e2e.h"

enum {
    HANG_SECONDS = 30,
};

// Runs the command to its end, and only then reads its output.
static inline Result run_unread(Command command) {
    Process *process = start(command);
    for (int waited_ms = 0; waited_ms < HANG_SECONDS * 1000; waited_ms++) {
        siginfo_t ended = {0};
        waitid(P_PID, (id_t)pid_of(process), &ended, WEXITED | WNOHANG | WNOWAIT);
        if (ended.si_pid != 0) {
            return finish(process);
        }
        usleep(1000);
    }
    fail_test("%s waits for its reader, %s the shim", command.argv[0],
              command.shim ? "under" : "without");
}

// The arguments of a shell that runs these `count` times, and notes each exit status.
static inline const char *const *repeatedly(int count, const char *const *argv) {
    const char *script = formatted("for run in $(seq %d); do \"$@\"; echo $? >>notes; done", count);
    return joined(LIST("sh", "-c", script, "sh"), argv);
}

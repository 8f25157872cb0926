#include "cli/relay/child.h"

#include "base/kernel.h"
#include "base/signals.h"
#include "cli/relay/descriptors.h"
#include "cli/relay/supervisor.h"
#include "cli/relay/witness.h"
#include "cli/report.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static int report_failure_to_run(const char *command, int error) {
    report_error("cannot run %s: %s", command, strerror(error));
    return error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

int child_become(char *const *argv) {
    execvp(argv[0], argv);
    return report_failure_to_run(argv[0], errno);
}

static bool open_pipes(struct child *child, int *writers) {
    for (size_t i = 0; i < child->count; i++) {
        if (!descriptors_open_pipe(&child->outputs[i].fd, &writers[i])) {
            return false;
        }
    }
    return true;
}

static bool readdress(const char *variable, pid_t parent) {
    char own[16];
    snprintf(own, sizeof own, "%d", getpid());
    return strtol(getenv(variable) ?: "", NULL, 10) == parent && setenv(variable, own, 1) == 0;
}

// systemd names the process for which its sockets and its watchdog are meant.
static void take_over_from(pid_t parent) {
    if (readdress("LISTEN_PID", parent)) {
        unsetenv("LISTEN_PIDFDID"); // an optional second proof of who is meant
    }
    readdress("WATCHDOG_PID", parent);
    readdress("SYSTEMD_EXEC_PID", parent);
}

// The child's stderr is subject to the rules, so it sends the parent its errno instead.
static _Noreturn void execute(char *const *argv, int error_writer) {
    execvp(argv[0], argv);
    const int error = errno;
    kernel_write(error_writer, (struct text){(const char *)&error, sizeof error});
    _exit(EXIT_CANNOT_RUN);
}

// A successful exec closes the pipe, and that gives 0.
static int await_exec(int error_reader, int error_writer) {
    close(error_writer);
    int error = 0;
    const bool has_failed = read(error_reader, &error, sizeof error) == sizeof error;
    close(error_reader);
    return has_failed ? error : 0;
}

static int report_failure_to_start(const char *command) {
    report_error("cannot start %s: %s", command, strerror(errno));
    witness_stop();
    return EXIT_NOT_STARTED;
}

static int start(struct child *child, char *const *argv, size_t pipe_count) {
    *child = (struct child){.count = pipe_count};
    int writers[STREAM_COUNT] = {-1, -1};
    int error_reader = -1;
    int error_writer = -1;
    int status_writer = -1;
    const pid_t parent = getpid();
    const sighandler_t inherited = signal(SIGCHLD, SIG_DFL);
    witness_start();
    const bool has_pipes = open_pipes(child, writers) &&
                           descriptors_open_pipe(&error_reader, &error_writer) &&
                           descriptors_open_pipe(&child->status_fd, &status_writer);
    // Not earlier: a signal that reached only this process and the witness would count as
    // delivered.
    sigset_t mask;
    signals_block_all(&mask);
    child->pid = has_pipes ? fork() : -1;
    if (child->pid < 0) {
        return report_failure_to_start(argv[0]);
    }
    if (child->pid == 0) {
        if (pipe_count > 0) {
            dup2(writers[0], STDOUT_FILENO);
            dup2(writers[pipe_count - 1], STDERR_FILENO);
        }
        prctl(PR_SET_PDEATHSIG, SIGKILL); // SIGKILL cannot be forwarded
        take_over_from(parent);
        signal(SIGCHLD, inherited);
        signals_restore(&mask);
        execute(argv, error_writer);
    }
    const int error = await_exec(error_reader, error_writer);
    if (error != 0) {
        waitpid(child->pid, NULL, 0);
        witness_stop();
        return report_failure_to_run(argv[0], error);
    }
    for (size_t i = 0; i < child->count; i++) {
        close(writers[i]);
    }
    return supervisor_start(child->pid, status_writer) ? 0 : report_failure_to_start(argv[0]);
}

int child_start(struct child *child, char *const *argv, bool one_pipe) {
    return start(child, argv, one_pipe ? 1 : STREAM_COUNT);
}

int child_start_unpiped(struct child *child, char *const *argv) {
    return start(child, argv, 0);
}

bool child_wait(const struct child *child, int timeout_ms, int *status) {
    return poll(&(struct pollfd){.fd = child->status_fd, .events = POLLIN}, 1, timeout_ms) > 0 &&
           read(child->status_fd, status, sizeof *status) > 0;
}

int child_attend(struct child *child) {
    pump(child->outputs, child->count, child->status_fd);
    int status = 0;
    child_wait(child, -1, &status);
    pump_remainder(child->outputs, child->count);
    return status;
}

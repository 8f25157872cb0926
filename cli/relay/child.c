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

// A stream that was closed stays closed for the child.
static void redirect(int fd, const struct pipe_ends *to) {
    if (descriptors_is_inherited(fd)) {
        dup2(to->writer, fd);
    }
}

static int report_failure_to_start(const char *command) {
    report_error("cannot start %s: %s", command, strerror(errno));
    witness_stop();
    return EXIT_NOT_STARTED;
}

static int start(struct child *child, char *const *argv, size_t pipe_count) {
    const pid_t parent = getpid();
    const sighandler_t inherited = signal(SIGCHLD, SIG_DFL);
    witness_start();
    // The child's stderr is subject to the rules, so it sends the errno of a failed exec here.
    struct pipe_ends exec_error;
    struct pipe_ends outputs[STREAM_COUNT];
    bool has_pipes = descriptors_open_pipe(&exec_error);
    for (size_t i = 0; i < pipe_count; i++) {
        has_pipes &= descriptors_open_pipe(&outputs[i]);
    }
    // Not earlier: a signal that reached only this process and the witness would count as
    // delivered.
    sigset_t mask;
    signals_block_all(&mask);
    *child = (struct child){.pid = has_pipes ? fork() : -1, .count = pipe_count};
    if (child->pid < 0) {
        return report_failure_to_start(argv[0]);
    }
    if (child->pid == 0) {
        if (pipe_count > 0) {
            redirect(STDOUT_FILENO, &outputs[0]);
            redirect(STDERR_FILENO, &outputs[pipe_count - 1]);
        }
        prctl(PR_SET_PDEATHSIG, SIGKILL); // SIGKILL cannot be forwarded
        take_over_from(parent);
        signal(SIGCHLD, inherited);
        signals_restore(&mask);
        execvp(argv[0], argv);
        kernel_write(exec_error.writer, (struct text){(const char *)&errno, sizeof errno});
        _exit(EXIT_CANNOT_RUN);
    }
    for (size_t i = 0; i < pipe_count; i++) {
        child->outputs[i].fd = outputs[i].reader;
        close(outputs[i].writer);
    }
    close(exec_error.writer);
    int error = 0;
    if (read(exec_error.reader, &error, sizeof error) > 0) {
        waitpid(child->pid, NULL, 0);
        witness_stop();
        return report_failure_to_run(argv[0], error);
    }
    close(exec_error.reader);
    child->status_fd = supervisor_start(child->pid);
    return child->status_fd >= 0 ? 0 : report_failure_to_start(argv[0]);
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

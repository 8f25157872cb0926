#include "cli/relay/child.h"

#include "base/kernel.h"
#include "base/signals.h"
#include "cli/relay/activation.h"
#include "cli/commands.h"
#include "cli/relay/forward.h"
#include "cli/relay/pipe.h"
#include "cli/report.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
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
        if (!pipe_open(&child->outputs[i].fd, &writers[i])) {
            return false;
        }
    }
    return true;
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

int child_start(struct child *child, char *const *argv, bool one_pipe) {
    *child = (struct child){.count = one_pipe ? 1 : STREAM_COUNT};
    int writers[STREAM_COUNT] = {-1, -1};
    int error_reader = -1;
    int error_writer = -1;
    const pid_t parent = getpid();
    sigset_t mask;
    signals_block_all(&mask);
    const sighandler_t inherited = signal(SIGCHLD, SIG_DFL);
    forward_prepare(argv);
    const bool has_pipes = open_pipes(child, writers) && pipe_open(&error_reader, &error_writer);
    child->pid = has_pipes ? fork() : -1;
    if (child->pid < 0) {
        report_error("cannot start %s: %s", argv[0], strerror(errno));
        forward_stop();
        return EXIT_NOT_STARTED;
    }
    if (child->pid == 0) {
        dup2(writers[0], STDOUT_FILENO);
        dup2(writers[one_pipe ? 0 : 1], STDERR_FILENO);
        prctl(PR_SET_PDEATHSIG, SIGKILL); // the one signal that cannot be passed on
        forward_announce_child();
        activation_inherit(parent);
        signal(SIGCHLD, inherited);
        signals_restore(&mask);
        execute(argv, error_writer);
    }
    const int error = await_exec(error_reader, error_writer);
    if (error != 0) {
        waitpid(child->pid, NULL, 0);
        forward_stop();
        return report_failure_to_run(argv[0], error);
    }
    for (size_t i = 0; i < child->count; i++) {
        close(writers[i]);
    }
    activation_close_sockets();
    forward_to(child->pid);
    sigemptyset(&mask);
    sigaddset(&mask, SIGCHLD);
    child->ended_fd = pipe_move_up(signalfd(-1, &mask, SFD_NONBLOCK));
    signals_restore(&mask);
    return 0;
}

int child_attend(struct child *child) {
    int status = 0;
    bool may_block = false;
    // As a container's first process, this one also inherits orphans.
    for (pid_t ended = 0; ended != child->pid && ended >= 0;) {
        ended = waitpid(-1, &status, may_block ? 0 : WNOHANG);
        if (ended == 0) {
            may_block = pump(child->outputs, child->count, child->ended_fd);
            struct signalfd_siginfo details;
            while (read(child->ended_fd, &details, sizeof details) > 0) {
            }
        }
    }
    forward_stop();
    close(child->ended_fd);
    pump_remainder(child->outputs, child->count);
    return status;
}

#include "cli/relay/supervisor.h"

#include "base/kernel.h"
#include "cli/filter/outbox.h"
#include "cli/relay/descriptors.h"
#include "cli/relay/witness.h"

#include <errno.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    // Also the time in which a stopped child's last output can go out, ahead of the shell's prompt.
    TICK_MS = 200,
    STALL_TIMEOUT_MS = 1000,
};

// Only the supervisor's thread uses this, once it runs.
static struct supervisor {
    pid_t child; // 0 once it has ended
    int status_fd;
    int status;
    int stop_signal; // with which this process is to stop at the next tick
    int end_signal;  // the latest that asked this process to end
    bool is_told_to_end;
} state;

static bool asks_to_end(int signal) {
    return signal == SIGTERM || signal == SIGINT || signal == SIGHUP || signal == SIGQUIT;
}

// As under nohup, or in a script's background job.
static bool is_ignored(int signal) {
    struct sigaction action;
    return sigaction(signal, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

// A shell or a JVM that a signal ends exits with 128 plus its number.
static bool has_ended_on_request(int status) {
    return WIFSIGNALED(status)
               ? asks_to_end(WTERMSIG(status))
               : state.end_signal != 0 && WEXITSTATUS(status) == 128 + state.end_signal;
}

static void raise_with_default_action(int number) {
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    signal(number, SIG_DFL);
    raise(number);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
    pthread_sigmask(SIG_BLOCK, &only, NULL);
}

void supervisor_exit_like(int status) {
    if (WIFSIGNALED(status)) {
        // A core file of this process would replace the child's.
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        raise_with_default_action(WTERMSIG(status));
    }
    // A container's first process is immune to its own signals.
    _exit(WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status));
}

static void reap_children(void) {
    int status = 0;
    // As a container's first process, this one also inherits orphans.
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG | WUNTRACED | WCONTINUED)) > 0;) {
        if (pid != state.child) {
            continue;
        }
        state.stop_signal = WIFSTOPPED(status) ? WSTOPSIG(status) : 0;
        if (WIFEXITED(status) || WIFSIGNALED(status)) {
            state.child = 0;
            state.status = status;
            state.is_told_to_end |= has_ended_on_request(status);
            witness_stop();
            kernel_write(state.status_fd, (struct text){(const char *)&status, sizeof status});
        }
    }
}

static void forward(const siginfo_t *signal) {
    if (signal->si_pid == state.child && !asks_to_end(signal->si_signo)) {
        // The child means its parent, as a server does that reports its readiness by SIGUSR1.
        if (getppid() > 1) {
            witness_forward(signal, getppid());
        }
    } else if (getpgid(state.child) != getpgrp()) {
        kill(state.child, signal->si_signo);
    } else {
        witness_forward(signal, state.child);
    }
}

static void handle(const siginfo_t *signal) {
    const int number = signal->si_signo;
    if (asks_to_end(number) && !is_ignored(number)) {
        state.end_signal = number;
        // A child that survives the other signals may take them for something else, as a reload.
        state.is_told_to_end |= number == SIGTERM || state.child == 0;
    }
    if (number == SIGCHLD) {
        reap_children();
    } else if (state.child == 0 && (number == SIGTSTP || number == SIGTTIN || number == SIGTTOU)) {
        state.stop_signal = number;
    } else if (state.child != 0 && !witness_has_sent(signal)) {
        forward(signal);
    }
}

static void tick(void) {
    if (state.stop_signal != 0) {
        witness_watch(state.child);
        raise_with_default_action(state.stop_signal);
        witness_watch(0);
        state.stop_signal = 0;
    } else if (state.child == 0 && outbox_blocked_ms() >= STALL_TIMEOUT_MS) {
        // Status 0 would hide that output was lost.
        supervisor_exit_like(state.status != 0 ? state.status : W_EXITCODE(0, SIGTERM));
    }
}

static _Noreturn void *supervise(void *unused) {
    (void)unused;
    const struct timespec interval = {.tv_nsec = TICK_MS * 1000000L};
    sigset_t all;
    sigfillset(&all);
    for (;;) {
        const bool needs_tick = state.stop_signal != 0 || state.is_told_to_end;
        siginfo_t signal;
        if (sigtimedwait(&all, &signal, needs_tick ? &interval : NULL) > 0) {
            handle(&signal);
        } else if (errno == EAGAIN) {
            tick();
        }
    }
}

int supervisor_start(pid_t child) {
    struct pipe_ends status;
    if (!descriptors_open_pipe(&status)) {
        return -1;
    }
    state = (struct supervisor){.child = child, .status_fd = status.writer};
    pthread_t thread;
    errno = pthread_create(&thread, NULL, supervise, NULL);
    return errno == 0 ? status.reader : -1;
}

// A signal does not say whether it was sent to one process or to a whole group or cgroup. So a
// witness sits in both, a process that nobody would signal alone. What it got, the child got too.
#include "cli/relay/forward.h"

#include "base/clock.h"
#include "base/kernel.h"
#include "cli/relay/pipe.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    // A service manager signals the processes of a cgroup one after the other, the main one first.
    WITNESS_LATER_MS = 100,
    WITNESS_EARLIER_MS = 1000,
};

static const int PASSED_ON[] = {SIGHUP,  SIGINT,  SIGQUIT,  SIGTERM, SIGUSR1, SIGUSR2,
                                SIGALRM, SIGABRT, SIGWINCH, SIGCONT, SIGPWR};

// What the witness is told. With no signal, that the child now exists.
struct report {
    pid_t child;
    int signal;
    pid_t sender;
    int64_t time_ms;
};

struct sighting {
    pid_t sender;
    int64_t time_ms; // 0 for none
};

static volatile sig_atomic_t addressee;
static pid_t witness;
static int to_witness = -1;

static struct sighting sightings[NSIG];

static void note_sightings(int signals) {
    struct signalfd_siginfo details;
    while (read(signals, &details, sizeof details) > 0) {
        sightings[details.ssi_signo] =
            (struct sighting){(pid_t)details.ssi_pid, clock_monotonic_ms()};
    }
}

static bool witness_gets_it_too(int signals, const struct report *report) {
    struct sighting *seen = &sightings[report->signal];
    for (;;) {
        note_sightings(signals);
        if (seen->sender == report->sender &&
            seen->time_ms > report->time_ms - WITNESS_EARLIER_MS) {
            seen->time_ms = 0;
            return true;
        }
        const int64_t left_ms = report->time_ms + WITNESS_LATER_MS - clock_monotonic_ms();
        if (left_ms <= 0) {
            return false;
        }
        poll(&(struct pollfd){.fd = signals, .events = POLLIN}, 1, (int)left_ms);
    }
}

static void consider(int signals, const struct report *report) {
    if (report->signal == 0) {
        memset(sightings, 0, sizeof sightings);
    } else if (!witness_gets_it_too(signals, report) || getpgid(report->child) != getpgrp()) {
        kill(report->child, report->signal);
    }
}

// Or `pkill quiet` would look like a signal to the group.
static void take_another_name(char *const *last_words) {
    static const char NAME[] = "signal-witness";
    prctl(PR_SET_NAME, NAME);
    while (last_words[1] != NULL) {
        last_words++;
    }
    const size_t size = (size_t)(strchr(*last_words, '\0') - program_invocation_name);
    memset(program_invocation_name, 0, size);
    snprintf(program_invocation_name, size, "%s", NAME);
}

// It ends when the pipe closes.
static _Noreturn void be_witness(int reports) {
    for (int fd = 0; fd < reports; fd++) {
        close(fd);
    }
    sigset_t all;
    sigfillset(&all);
    const int signals = signalfd(-1, &all, SFD_NONBLOCK);
    for (;;) {
        struct pollfd watched[] = {{.fd = reports, .events = POLLIN},
                                   {.fd = signals, .events = POLLIN}};
        poll(watched, 2, -1);
        note_sightings(signals);
        if (watched[0].revents == 0) {
            continue;
        }
        struct report report;
        if (read(reports, &report, sizeof report) != sizeof report) {
            _exit(0);
        }
        consider(signals, &report);
    }
}

void forward_prepare(char *const *command) {
    int reader = -1;
    if (!pipe_open(&reader, &to_witness)) {
        return;
    }
    witness = fork();
    if (witness == 0) {
        close(to_witness);
        take_another_name(command);
        be_witness(reader);
    }
    close(reader);
    fcntl(to_witness, F_SETFL, O_NONBLOCK);
}

static bool tell_witness(struct report report) {
    const struct text bytes = {(const char *)&report, sizeof report};
    return witness > 0 && kernel_write(to_witness, bytes) > 0;
}

void forward_announce_child(void) {
    tell_witness((struct report){0});
}

static void pass_on(int signal, siginfo_t *details, void *context) {
    (void)context;
    if (addressee == 0) {
        return;
    }
    const int saved_errno = errno;
    const struct report report = {addressee, signal, details->si_pid, clock_monotonic_ms()};
    // The witness may have been stopped along with the child.
    if (signal == SIGCONT && witness > 0) {
        kill(witness, SIGCONT);
    }
    if (!tell_witness(report)) {
        kill(addressee, signal);
    }
    errno = saved_errno;
}

void forward_to(pid_t child) {
    addressee = child;
    struct sigaction action = {.sa_sigaction = pass_on, .sa_flags = SA_SIGINFO | SA_RESTART};
    sigfillset(&action.sa_mask); // or a later signal would overtake an earlier one
    for (size_t i = 0; i < sizeof PASSED_ON / sizeof *PASSED_ON; i++) {
        sigaction(PASSED_ON[i], &action, NULL);
    }
    for (int signal = SIGRTMIN; signal <= SIGRTMAX; signal++) {
        sigaction(signal, &action, NULL);
    }
    // A reader that has gone closes the child's pipe instead, and the child gets the signal.
    signal(SIGPIPE, SIG_IGN);
}

void forward_stop(void) {
    addressee = 0;
    if (witness > 0 && waitpid(witness, NULL, WNOHANG) == 0) {
        kill(witness, SIGKILL);
        waitpid(witness, NULL, 0);
    }
    witness = 0;
    close(to_witness);
    to_witness = -1;
}

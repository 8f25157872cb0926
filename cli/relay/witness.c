#include "cli/relay/witness.h"

#include "base/clock.h"
#include "base/kernel.h"
#include "base/signals.h"
#include "cli/relay/descriptors.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    // How much later or earlier than its parent the witness may get one and the same signal.
    // A service manager signals the processes of a cgroup one by one, the main process first.
    MAX_LATER_MS = 100,
    MAX_EARLIER_MS = 1000,
    WATCH_INTERVAL_MS = 100,
};

struct request {
    enum {
        FORWARD,
        WATCH
    } kind;
    pid_t target;
    int signal;
    pid_t sender;
    int64_t time_ms;
};

// The signals of one number that the witness got from one sender, and that no request has matched.
struct arrivals {
    pid_t sender;
    int64_t latest_ms;
    size_t count;
};

static pid_t witness;
static struct pipe_ends requests = {-1, -1};
static struct arrivals unmatched[NSIG];

static bool belongs_to(const struct arrivals *arrivals, pid_t sender, int64_t time_ms) {
    return arrivals->sender == sender && arrivals->latest_ms > time_ms - MAX_EARLIER_MS;
}

static void record_arrivals(int signal_fd) {
    struct signalfd_siginfo signal;
    while (read(signal_fd, &signal, sizeof signal) > 0) {
        struct arrivals *arrivals = &unmatched[signal.ssi_signo];
        const pid_t sender = (pid_t)signal.ssi_pid;
        const int64_t now_ms = clock_monotonic_ms();
        const size_t earlier = belongs_to(arrivals, sender, now_ms) ? arrivals->count : 0;
        if (sender != getppid()) { // the parent's SIGCONT only wakes the witness
            *arrivals = (struct arrivals){sender, now_ms, earlier + 1};
        }
    }
}

static bool arrives_here_too(int signal_fd, const struct request *request) {
    struct arrivals *arrivals = &unmatched[request->signal];
    for (;;) {
        record_arrivals(signal_fd);
        if (arrivals->count > 0 && belongs_to(arrivals, request->sender, request->time_ms)) {
            arrivals->count--;
            return true;
        }
        const int64_t left_ms = request->time_ms + MAX_LATER_MS - clock_monotonic_ms();
        if (left_ms <= 0) {
            return false;
        }
        poll(&(struct pollfd){.fd = signal_fd, .events = POLLIN}, 1, (int)left_ms);
    }
}

// False also if /proc cannot tell.
static bool has_resumed(pid_t pid) {
    char path[32];
    char status[128] = "";
    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    const int fd = open(path, O_RDONLY);
    kernel_read(fd, status, sizeof status - 1);
    close(fd);
    const char *name_end = strrchr(status, ')'); // the state comes next
    return name_end != NULL && strncmp(name_end, ") T", 3) != 0;
}

static _Noreturn void *serve_requests(void *unused) {
    (void)unused;
    sigset_t all;
    sigfillset(&all);
    const int signal_fd = signalfd(-1, &all, SFD_NONBLOCK);
    for (pid_t watched = 0;;) {
        struct pollfd inputs[] = {{.fd = requests.reader, .events = POLLIN},
                                  {.fd = signal_fd, .events = POLLIN}};
        poll(inputs, 2, watched != 0 ? WATCH_INTERVAL_MS : -1);
        record_arrivals(signal_fd);
        struct request request;
        if (inputs[0].revents == 0) {
            if (watched != 0 && has_resumed(watched)) {
                kill(getppid(), SIGCONT);
            }
        } else if (read(requests.reader, &request, sizeof request) != sizeof request) {
            _exit(0);
        } else if (request.kind == WATCH) {
            watched = request.target;
        } else if (!arrives_here_too(signal_fd, &request)) {
            kill(request.target, request.signal);
        }
    }
}

// `pkill quiet` and `kill $(pidof quiet)` must miss the witness, or they would look like a signal
// to the group. They go by name, command line or executable, and /proc shows neither of the last
// two for a process whose first thread has ended.
static _Noreturn void become_witness(void) {
    close(requests.writer);
    descriptors_release_inherited(NULL);
    prctl(PR_SET_NAME, "signal-witness");
    pthread_t thread;
    if (pthread_create(&thread, NULL, serve_requests, NULL) == 0) {
        syscall(SYS_exit, 0); // pthread_exit would need libgcc_s
    }
    serve_requests(NULL);
}

void witness_start(void) {
    if (witness != 0 || !descriptors_open_pipe(&requests)) {
        return;
    }
    sigset_t mask;
    signals_block_all(&mask);
    witness = fork();
    if (witness == 0) {
        become_witness();
    }
    signals_restore(&mask);
    close(requests.reader);
    fcntl(requests.writer, F_SETFL, O_NONBLOCK);
}

void witness_stop(void) {
    close(requests.writer); // the witness ends once it has served what is in the pipe
    requests.writer = -1;
    if (witness > 0 && kill(witness, SIGCONT) == 0) {
        waitpid(witness, NULL, 0);
    }
    witness = 0;
}

static bool send_request(struct request request) {
    const struct text bytes = {(const char *)&request, sizeof request};
    return kernel_write_quietly(requests.writer, bytes) > 0;
}

void witness_forward(const siginfo_t *signal, pid_t target) {
    const int number = signal->si_signo;
    if (number == SIGCONT && witness > 0) {
        kill(witness, SIGCONT); // it may have been stopped along with the command
    }
    if (!send_request(
            (struct request){FORWARD, target, number, signal->si_pid, clock_monotonic_ms()})) {
        kill(target, number);
    }
}

void witness_watch(pid_t child) {
    send_request((struct request){.kind = WATCH, .target = child});
}

bool witness_has_sent(const siginfo_t *signal) {
    return witness > 0 && signal->si_pid == witness;
}

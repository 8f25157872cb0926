// Steps that fill a pipe, interrupt a blocked write, signal the process and read its output back.
#include <poll.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/socket.h>

#include "workers.h"

// Old glibc lacks these two.
int tgkill(pid_t process, pid_t thread, int number) __attribute__((weak));
int epoll_pwait2(int poller, struct epoll_event *events, int count, const struct timespec *timeout,
                 const sigset_t *mask) __attribute__((weak));

enum {
    PAGE_BYTES = 4096,
    FILLER = '.',
    SLEEP_CHECKS = 30,
};

static pthread_t main_thread;

// The shim sees nothing of this, as if another process had filled the pipe.
static void fill_pipe(const char *text) {
    char page[PAGE_BYTES];
    memset(page, FILLER, sizeof page);
    int flags = fcntl(descriptor, F_GETFL);
    syscall(SYS_fcntl, descriptor, F_SETFL, flags | O_NONBLOCK);
    while (syscall(SYS_write, descriptor, page, sizeof page) > 0) {
    }
    syscall(SYS_fcntl, descriptor, F_SETFL, flags);
}

// A worker may also sleep for a moment on its way to the call that blocks.
static void await_stuck(const char *name) {
    for (int i = 0; i < SLEEP_CHECKS; i++) {
        await_blocked(name);
        usleep(1000);
    }
}

static void set_handler(int number, void (*handler)(int), int flags) {
    struct sigaction action = {.sa_handler = handler, .sa_flags = flags};
    require(sigaction(number, &action, NULL) == 0, "sigaction");
}

static sigjmp_buf before_write;

static void return_from_handler(int number) {
}

static void jump_from_handler(int number) {
    siglongjmp(before_write, 1);
}

// The handler is to "return" or to "jump".
static void write_until_signalled(const char *way) {
    set_handler(SIGUSR1, strcmp(way, "jump") == 0 ? jump_from_handler : return_from_handler, 0);
    if (sigsetjmp(before_write, true) == 0) {
        require(write(descriptor, "end\n", 4) > 0 || errno == EINTR, "write");
    }
}

static void signal_worker(const char *name) {
    pthread_kill(worker_named(name)->thread, SIGUSR1);
}

static const char *handler_step;
static int handler_flags;

static void play_handler_step(int number) {
    play_step(handler_step);
}

static void choose_handler_flag(const char *name) {
    handler_flags = strcmp(name, "nodefer") == 0 ? SA_NODEFER : (int)SA_RESETHAND;
}

static void play_in_sigterm_handler(const char *step) {
    handler_step = step;
    set_handler(SIGTERM, play_handler_step, handler_flags);
    raise(SIGTERM);
}

static void raise_sigterm(const char *text) {
    raise(SIGTERM);
}

static sigset_t only_signal(int number) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    return set;
}

// A worker plays this. The signal is for the main thread, so no handler can run inside the call.
// A batch thread does not take the processor when it wakes, which would hide that the call returns.
static void terminate_main_thread(const char *way) {
    pthread_setschedparam(main_thread, SCHED_BATCH, &(struct sched_param){0});
    if (strcmp(way, "pthread_kill") == 0) {
        // NOLINTNEXTLINE(bugprone-bad-signal-to-kill-thread): ending the process is the point
        pthread_kill(main_thread, SIGTERM);
    } else if (strcmp(way, "pthread_sigqueue") == 0) {
        pthread_sigqueue(main_thread, SIGTERM, (union sigval){0});
    } else if (strcmp(way, "tgkill") == 0 && tgkill != NULL) {
        tgkill(getpid(), getpid(), SIGTERM);
    } else if (strcmp(way, "syscall_kill") == 0) {
        syscall(SYS_kill, getpid(), SIGTERM);
    } else if (strcmp(way, "kill_while_blocked") == 0) {
        sigset_t blocked = only_signal(SIGTERM);
        pthread_sigmask(SIG_BLOCK, &blocked, NULL);
        kill(getpid(), SIGTERM);
    } else {
        syscall(SYS_tgkill, getpid(), getpid(), SIGTERM);
    }
    syscall(SYS_write, STDOUT_FILENO, "not reached\n", 12);
}

static void kill_own_thread(const char *text) {
    pthread_kill(pthread_self(), SIGKILL);
}

// This ends the host at once, whatever the shim still holds.
static void get_killed(const char *text) {
    if (fork() == 0) {
        kill(getppid(), SIGKILL);
        _exit(0);
    }
    pause();
}

static void exit_at_once(const char *text) {
    _exit(0);
}

static void write_through_copy(const char *text) {
    int copy = dup(descriptor);
    write_text(copy, text);
    close(copy);
}

static void open_and_close(const char *path) {
    require(close(open(path, O_RDONLY)) == 0, path);
}

// The reading end of the "pipe" or "socket" that has taken the place of the chosen stream.
static int captured;

static void capture(const char *kind) {
    int ends[2];
    bool is_pipe = strcmp(kind, "pipe") == 0;
    require((is_pipe ? pipe(ends) : socketpair(AF_UNIX, SOCK_STREAM, 0, ends)) == 0, kind);
    dup2(ends[1], descriptor);
    captured = ends[0];
    fcntl(captured, F_SETFL, O_NONBLOCK);
}

static void copy_captured_to_stdout(const char *text) {
    for (char byte = 0; read(captured, &byte, 1) == 1;) {
        if (byte != FILLER) {
            putchar(byte);
        }
    }
}

static void check_by_poll(const char *text) {
    note("ready %d", poll(&(struct pollfd){.fd = captured, .events = POLLIN}, 1, 0));
}

static void check_by_recvmmsg(const char *text) {
    char bytes[PAGE_BYTES];
    struct iovec part = {bytes, sizeof bytes};
    struct mmsghdr message = {.msg_hdr = {.msg_iov = &part, .msg_iovlen = 1}};
    note("ready %d", recvmmsg(captured, &message, 1, 0, NULL));
}

static void check_by_epoll_pwait2(const char *text) {
    int poller = epoll_create1(0);
    struct epoll_event event = {.events = EPOLLIN};
    require(epoll_ctl(poller, EPOLL_CTL_ADD, captured, &event) == 0, "epoll_ctl");
    int ready =
        epoll_pwait2 != NULL ? epoll_pwait2(poller, &event, 1, &(struct timespec){0}, NULL) : -1;
    note("ready %d", ready);
}

static const Step steps[] = {
    {"fill_pipe", fill_pipe},
    {"await_stuck", await_stuck},
    {"write_until_signalled", write_until_signalled},
    {"signal", signal_worker},
    {"handler_flag", choose_handler_flag},
    {"in_handler", play_in_sigterm_handler},
    {"raise", raise_sigterm},
    {"terminate_main", terminate_main_thread},
    {"kill_own_thread", kill_own_thread},
    {"get_killed", get_killed},
    {"_exit", exit_at_once},
    {"write_through_copy", write_through_copy},
    {"open_and_close", open_and_close},
    {"capture", capture},
    {"copy_captured", copy_captured_to_stdout},
    {"poll", check_by_poll},
    {"recvmmsg", check_by_recvmmsg},
    {"epoll_pwait2", check_by_epoll_pwait2},
    {NULL, NULL},
};

int main(int argc, char **argv) {
    main_thread = pthread_self();
    return play_with_workers(argv, steps);
}

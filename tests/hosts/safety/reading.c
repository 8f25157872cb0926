// Steps that wait for input, pause, or reach the terminal by its own name.
#include <poll.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/uio.h>

#include "library_steps.h"
#include "workers.h"

// The kinds are "pipe", "socket" and "terminal". What is written to ends[1] is read from ends[0].
static void open_channel(const char *kind, int ends[2]) {
    if (strcmp(kind, "pipe") == 0) {
        require(pipe(ends) == 0, kind);
    } else if (strcmp(kind, "socket") == 0) {
        require(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0, kind);
    } else {
        ends[1] = posix_openpt(O_RDWR | O_NOCTTY);
        require(unlockpt(ends[1]) == 0, kind);
        ends[0] = open(ptsname(ends[1]), O_RDWR | O_NOCTTY);
    }
}

// Makes stdin a channel of this kind. A child passes the test's answer on to it.
static void replace_stdin(const char *kind) {
    int ends[2];
    open_channel(kind, ends);
    if (fork() == 0) {
        wait_for_test();
        write_text(ends[1], "\n");
        _exit(0);
    }
    dup2(ends[0], STDIN_FILENO);
}

// The steps below use the descriptor `input`, and note what their calls return.
static int input = STDIN_FILENO;
static char answer[64];

// With sizes that the compiler cannot know, _FORTIFY_SOURCE calls the checking functions.
static volatile size_t answer_size = sizeof answer;
static volatile nfds_t poll_count = 1;

static void by_read(const char *text) {
    note("read %zd", read(input, answer, answer_size));
}

static void by_readv(const char *text) {
    note("readv %zd", readv(input, &(struct iovec){answer, answer_size}, 1));
}

static void by_fgets(const char *text) {
    note("fgets %d", fgets(answer, (int)answer_size, stdin) != NULL);
}

static void by_getchar(const char *text) {
    note("getchar %d", getchar());
}

static void by_recv(const char *text) {
    note("recv %zd", recv(input, answer, answer_size, 0));
}

static void by_recvfrom(const char *text) {
    note("recvfrom %zd", recvfrom(input, answer, answer_size, 0, NULL, NULL));
}

static void by_recvmsg(const char *text) {
    struct msghdr message = {.msg_iov = &(struct iovec){answer, answer_size}, .msg_iovlen = 1};
    note("recvmsg %zd", recvmsg(input, &message, 0));
}

static void by_poll(const char *function) {
    struct pollfd wanted = {.fd = input, .events = POLLIN};
    bool is_ppoll = strcmp(function, "ppoll") == 0;
    note("poll %d",
         is_ppoll ? ppoll(&wanted, poll_count, NULL, NULL) : poll(&wanted, poll_count, -1));
}

static void by_select(const char *function) {
    fd_set wanted;
    FD_ZERO(&wanted);
    FD_SET(input, &wanted);
    bool is_pselect = strcmp(function, "pselect") == 0;
    note("select %d", is_pselect ? pselect(input + 1, &wanted, NULL, NULL, NULL, NULL)
                                 : select(input + 1, &wanted, NULL, NULL, NULL));
}

static void by_epoll(const char *function) {
    struct epoll_event event = {.events = EPOLLIN};
    int epoll = epoll_create1(0);
    require(epoll_ctl(epoll, EPOLL_CTL_ADD, input, &event) == 0, "epoll_ctl");
    bool is_pwait = strcmp(function, "epoll_pwait") == 0;
    note("epoll %d",
         is_pwait ? epoll_pwait(epoll, &event, 1, -1, NULL) : epoll_wait(epoll, &event, 1, -1));
}

// As a test of a program's own messages does: the stream's text can then be read from `input`.
static void capture_stream(const char *kind) {
    int ends[2];
    open_channel(kind, ends);
    dup2(ends[1], descriptor);
    input = ends[0];
}

static void open_input(const char *path) {
    input = open(path, O_RDONLY);
    require(input >= 0, path);
}

static void make_input_nonblocking(const char *text) {
    fcntl(input, F_SETFL, O_NONBLOCK);
}

// As a library does that waits for a worker process in mid-line.
static void read_own_pipe(const char *text) {
    int ends[2];
    open_channel("pipe", ends);
    write_text(ends[1], "\n");
    require(read(ends[0], answer, 1) == 1, "read");
}

static void sleep_milliseconds(const char *count) {
    usleep((useconds_t)strtoul(count, NULL, 10) * 1000);
}

// The test makes this process the leader of a session without a controlling terminal.
static void control_terminal(const char *text) {
    require(ioctl(STDOUT_FILENO, TIOCSCTTY, 0) == 0, "TIOCSCTTY");
}

static FILE *terminal;

static void open_terminal(const char *text) {
    terminal = fopen("/dev/tty", "w");
    require(terminal != NULL, "/dev/tty");
}

static void write_to_terminal(const char *text) {
    write_text(fileno(terminal), text);
}

static void print_to_terminal(const char *text) {
    fputs(text, terminal);
    fflush(terminal);
}

static void ask_for_password(const char *prompt) {
    getpass(prompt);
}

static const Step steps[] = {
    {"stdin", replace_stdin},
    {"read", by_read},
    {"readv", by_readv},
    {"fgets", by_fgets},
    {"getchar", by_getchar},
    {"recv", by_recv},
    {"recvfrom", by_recvfrom},
    {"recvmsg", by_recvmsg},
    {"poll", by_poll},
    {"select", by_select},
    {"epoll", by_epoll},
    {"capture", capture_stream},
    {"open", open_input},
    {"nonblocking", make_input_nonblocking},
    {"read_own_pipe", read_own_pipe},
    {"sleep", sleep_milliseconds},
    {"control_terminal", control_terminal},
    {"open_terminal", open_terminal},
    {"write_to_terminal", write_to_terminal},
    {"print_to_terminal", print_to_terminal},
    {"getpass", ask_for_password},
    {"library", choose_library},
    {"by_library", print_by_library},
    {"in_callback", play_in_callback},
    {NULL, NULL},
};

int main(int argc, char **argv) {
    return play_with_workers(argv, steps);
}

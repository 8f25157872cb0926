// Steps that print messages to be hidden, and then end the process in some way.
#include <assert.h>
#include <limits.h>
#include <signal.h>
#include <sys/resource.h>

#include "library_steps.h"
#include "workers.h"

enum {
    STACK_LIMIT = 1024 * 1024,
    SMALLEST_PIPE = 4096,
};

static int number_in(const char *text) {
    return (int)strtol(text, NULL, 10);
}

// The text is COUNT:PREFIX.
static void print_numbered_lines(const char *text) {
    for (int number = 0; number < number_in(text); number++) {
        fprintf(stream, "%s %d\n", strchr(text, ':') + 1, number);
    }
}

static void call_exit(const char *status) {
    exit(number_in(status));
}

static void exit_at_once(const char *status) {
    _exit(number_in(status));
}

static void call_quick_exit(const char *status) {
    quick_exit(number_in(status));
}

static void call_abort(const char *text) {
    abort();
}

static void fail_assertion(const char *text) {
    assert(text == NULL);
}

static void write_to_null(const char *text) {
    volatile int *volatile nowhere = NULL;
    *nowhere = 1; // NOLINT(clang-analyzer-core.NullDereference): the crash is the point
}

static int recurse(int depth) {
    volatile char frame[256] = {0};
    return depth == INT_MAX ? 0 : recurse(depth + 1) + frame[0];
}

// No handler can run after an overflow, unless the thread has an alternate stack.
static void overflow_stack(const char *text) {
    static char alternate_stack[64 * 1024];
    sigaltstack(&(stack_t){.ss_sp = alternate_stack, .ss_size = sizeof alternate_stack}, NULL);
    setrlimit(RLIMIT_STACK, &(struct rlimit){STACK_LIMIT, STACK_LIMIT});
    recurse(0);
}

static void raise_signal(const char *number) {
    raise(number_in(number));
}

// As a daemon does that takes its signals in one place.
static void send_awaited_signal(const char *text) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGUSR1);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    kill(getpid(), SIGUSR1);
    require(sigwaitinfo(&signals, NULL) == SIGUSR1, "sigwaitinfo");
}

// The parent waits for the child to play the remaining steps, and then exits with 0.
static void continue_in_child(const char *text) {
    pid_t child = fork();
    if (child != 0) {
        wait_for_child(child);
        exit(0);
    }
}

static void fail_in_vfork_child(const char *text) {
    pid_t child = vfork();
    if (child == 0) {
        _exit(1);
    }
    wait_for_child(child);
}

static void open_as_stderr(const char *path) {
    close(STDERR_FILENO);
    require(creat(path, 0600) == STDERR_FILENO, path);
}

static void shrink_stderr_pipe(const char *text) {
    require(fcntl(STDERR_FILENO, F_SETPIPE_SZ, SMALLEST_PIPE) > 0, "F_SETPIPE_SZ");
}

static void lose_stderr_reader(const char *text) {
    int ends[2];
    require(pipe(ends) == 0, "pipe");
    dup2(ends[1], STDERR_FILENO);
    close(ends[0]);
}

static const Step steps[] = {
    {"lines", print_numbered_lines},
    {"exit", call_exit},
    {"_exit", exit_at_once},
    {"quick_exit", call_quick_exit},
    {"abort", call_abort},
    {"assert", fail_assertion},
    {"crash", write_to_null},
    {"overflow_stack", overflow_stack},
    {"raise", raise_signal},
    {"send_awaited_signal", send_awaited_signal},
    {"continue_in_child", continue_in_child},
    {"fail_in_vfork_child", fail_in_vfork_child},
    {"open_as_stderr", open_as_stderr},
    {"shrink_stderr_pipe", shrink_stderr_pipe},
    {"lose_stderr_reader", lose_stderr_reader},
    {"library", choose_library},
    {"by_library", print_by_library},
    {NULL, NULL},
};

int main(int argc, char **argv) {
    return play_with_workers(argv, steps);
}

// Steps that set up signals, or note how they are set up.
#include <signal.h>
#include <sys/mman.h>

#include "steps.h"

static const int fatal_signals[] = {SIGSEGV, SIGBUS,  SIGILL, SIGFPE, SIGABRT, SIGTRAP,
                                    SIGSYS,  SIGTERM, SIGINT, SIGHUP, SIGPIPE};

static void report_and_exit(int number) {
    write_text(STDERR_FILENO, "own handler\n");
    _exit(number);
}

static const char *name_of(sighandler_t handler) {
    if (handler == SIG_DFL || handler == SIG_IGN) {
        return handler == SIG_DFL ? "default" : "ignored";
    }
    return handler == report_and_exit ? "own" : "foreign";
}

static void note_actions(const char *text) {
    for (size_t i = 0; i < COUNT_OF(fatal_signals); i++) {
        struct sigaction action;
        sigaction(fatal_signals[i], NULL, &action);
        note("%s %s, SA_SIGINFO %d", sigabbrev_np(fatal_signals[i]), name_of(action.sa_handler),
             (action.sa_flags & SA_SIGINFO) != 0);
    }
}

static void set_actions(const char *name) {
    sighandler_t handler = strcmp(name, "own") == 0 ? report_and_exit : SIG_IGN;
    for (size_t i = 0; i < COUNT_OF(fatal_signals); i++) {
        note("was %s", name_of(signal(fatal_signals[i], handler)));
    }
}

sighandler_t bsd_signal(int number, sighandler_t handler);

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
// In strict ISO C, signal is __sysv_signal.
static void set_in_old_ways(const char *text) {
    sighandler_t (*const ways[])(int, sighandler_t) = {__sysv_signal, sysv_signal, bsd_signal,
                                                       ssignal, sigset};
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        note("was %s", name_of(ways[i](SIGTERM, SIG_IGN)));
        note("was %s", name_of(ways[i](SIGTERM, SIG_DFL)));
    }
}

static void say_so(int number) {
    write_text(STDOUT_FILENO, "handler\n");
}

static void write_from_handler(const char *text) {
    signal(SIGUSR1, say_so);
    raise(SIGUSR1);
}

static void note_mask(const char *text) {
    note("blocked %llx", status_field("SigBlk:", 16));
}

// The kernel gives a process's signal to any thread that does not block it.
static void block_and_collect(const char *text) {
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGUSR1);
    sigprocmask(SIG_BLOCK, &wanted, NULL);
    kill(getpid(), SIGUSR1);
    note("collected %d", sigwaitinfo(&wanted, NULL));
}

static void send_to_self(const char *name) {
    kill(getpid(), strcmp(name, "SEGV") == 0 ? SIGSEGV : SIGTERM);
}

static void note_origin(int number, siginfo_t *information, void *context) {
    note("code %d", information->si_code);
    _exit(0);
}

static void fault_with_information(const char *text) {
    struct sigaction action = {.sa_sigaction = note_origin, .sa_flags = SA_SIGINFO};
    sigaction(SIGSEGV, &action, NULL);
    volatile char *page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *page = 1;
}

static int recurse(const volatile char *caller) {
    volatile char frame[1024] = {*caller};
    return frame[0] == 0 ? recurse(frame) + frame[1] : 0;
}

static void *overflow_own_stack(void *unused) {
    static char handler_stack[64 * 1024];
    sigaltstack(&(stack_t){.ss_sp = handler_stack, .ss_size = sizeof handler_stack}, NULL);
    recurse("");
    return NULL;
}

// Like Rust's runtime, this sets its handler only over the default.
static void overflow_stack(const char *text) {
    struct sigaction action;
    sigaction(SIGSEGV, NULL, &action);
    if (action.sa_handler == SIG_DFL) {
        action = (struct sigaction){.sa_handler = report_and_exit, .sa_flags = SA_ONSTACK};
        sigaction(SIGSEGV, &action, NULL);
    }
    // A thread's stack has an end, whatever the limits are.
    pthread_join(start_thread(overflow_own_stack, NULL), NULL);
}

static void note_children(const char *text) {
    pid_t child = waitpid(-1, NULL, WNOHANG | __WALL);
    note("waitpid %d, %s", child, strerror(errno));
}

static void exec_self(const char *step) {
    execl("/proc/self/exe", "signal_state", step, NULL);
}

static const Step steps[] = {
    {"note_actions", note_actions},
    {"set_actions", set_actions},
    {"set_in_old_ways", set_in_old_ways},
    {"write_from_handler", write_from_handler},
    {"note_mask", note_mask},
    {"block_and_collect", block_and_collect},
    {"send", send_to_self},
    {"fault_with_information", fault_with_information},
    {"overflow_stack", overflow_stack},
    {"note_children", note_children},
    {"exec", exec_self},
    {NULL, NULL},
};

int main(int argc, char **argv) {
    return play_arguments(argv, steps);
}

// Steps that end a process or a thread.
#include <assert.h>
#include <err.h>
#include <error.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "steps.h"

#ifndef AT_MINSIGSTKSZ
#define AT_MINSIGSTKSZ 51
#endif

enum {
    STATUS = 3,
    HANDLER_STACK = 4608,
};

static void end_by(const char *function) {
    if (strcmp(function, "exit") == 0) {
        exit(STATUS);
    } else if (strcmp(function, "_exit") == 0) {
        _exit(STATUS);
    } else if (strcmp(function, "_Exit") == 0) {
        _Exit(STATUS);
    } else if (strcmp(function, "quick_exit") == 0) {
        quick_exit(STATUS);
    } else if (strcmp(function, "abort") == 0) {
        abort();
    } else if (strcmp(function, "errx") == 0) {
        errx(STATUS, "giving up");
    } else if (strcmp(function, "error") == 0) {
        error(STATUS, ENOENT, "giving up");
    } else if (strcmp(function, "pthread_exit") == 0) {
        pthread_exit(NULL);
    }
    require(strcmp(function, "return") == 0, function);
}

static void fail_assertion(const char *text) {
    assert(text == NULL);
}

// libc aborts from within, where no hook sees the call.
static void free_twice(const char *text) {
    void *volatile memory = malloc(1);
    free(memory);
    free(memory); // NOLINT(clang-analyzer-unix.Malloc)
}

static void touch_forbidden_page(const char *text) {
    volatile char *page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *page = 1;
}

static void read_past_end_of_file(const char *text) {
    volatile char *page = mmap(NULL, 1, PROT_READ, MAP_SHARED, memfd_create("empty", 0), 0);
    (void)*page;
}

static void run_trap_instruction(const char *text) {
    __builtin_trap();
}

// Dividing by zero does not trap on every processor.
static void raise_arithmetic_error(const char *text) {
    raise(SIGFPE);
}

// The handler's stack then has a frame whose code cannot be read.
static void jump_to_nowhere(const char *text) {
    void (*nowhere)(void) = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    nowhere();
}

static const char *step_in_handler;
static struct sigaction previous_action;

static void report_crash(int number) {
    write_text(STDERR_FILENO, "crashed");
    write_text(STDERR_FILENO, " here\n");
    play_step(step_in_handler);
}

static void handle_crash(const char *step) {
    step_in_handler = step;
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = report_crash, .sa_flags = SA_ONSTACK},
              &previous_action);
}

// The kernel's frame, and what is left of the classic 8 KiB beside it. The page below it catches an
// overflow.
static void use_small_signal_stack(const char *text) {
    size_t guard = (size_t)getpagesize();
    size_t size = (getauxval(AT_MINSIGSTKSZ) ?: 4096) + HANDLER_STACK;
    char *memory =
        mmap(NULL, guard + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(memory, guard, PROT_NONE);
    require(sigaltstack(&(stack_t){.ss_sp = memory + guard, .ss_size = size}, NULL) == 0,
            "sigaltstack");
}

static void kill_self(const char *text) {
    syscall(SYS_kill, getpid(), SIGKILL);
}

// As a library does that needs a handler for a while.
static void restore_handler(const char *text) {
    sigaction(SIGSEGV, &previous_action, NULL);
}

static const char *step_at_exit;

static void play_step_at_exit(void) {
    play_step(step_at_exit);
}

static void at_exit(const char *step) {
    step_at_exit = step;
    atexit(play_step_at_exit);
    at_quick_exit(play_step_at_exit);
}

static void *play_and_return(void *step) {
    play_step(step);
    return NULL;
}

static void in_thread(const char *step) {
    pthread_join(start_thread(play_and_return, (void *)step), NULL);
}

static sem_t has_played;

static void *play_and_stay(void *step) {
    play_step(step);
    sem_post(&has_played);
    for (;;) {
        pause();
    }
    return NULL;
}

static pthread_t start_staying_thread(const char *step) {
    sem_init(&has_played, 0, 0);
    pthread_t thread = start_thread(play_and_stay, (void *)step);
    sem_wait(&has_played);
    return thread;
}

static void in_staying_thread(const char *step) {
    start_staying_thread(step);
}

static void in_cancelled_thread(const char *step) {
    pthread_t thread = start_staying_thread(step);
    pthread_cancel(thread);
    pthread_join(thread, NULL);
}

static void play_in_destructor(void *step) {
    play_step(step);
}

// The key is made after the shim's, so its destructor runs when the shim has seen the thread end.
static void *leave_step_to_destructor(void *step) {
    write_text(descriptor, "the thread has printed\n");
    pthread_key_t key;
    pthread_key_create(&key, play_in_destructor);
    pthread_setspecific(key, step);
    return NULL;
}

static void in_thread_destructor(const char *step) {
    pthread_join(start_thread(leave_step_to_destructor, (void *)step), NULL);
}

static void replace_program(const char *text) {
    execlp("echo", "echo", "next program", NULL);
}

// Past libc, as if another process had sent it.
static void be_killed(const char *name) {
    static const struct {
        const char *name;
        int number;
    } signals[] = {
        {"TERM", SIGTERM}, {"INT", SIGINT}, {"HUP", SIGHUP}, {"QUIT", SIGQUIT}, {"ALRM", SIGALRM}};
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        if (strcmp(name, signals[i].name) == 0) {
            syscall(SYS_kill, getpid(), signals[i].number);
        }
    }
    pause();
}

static void exit_group(const char *text) {
    syscall(SYS_exit_group, 0);
}

static int print_and_leave(void *unused) {
    write_text(descriptor, "child\n");
    _exit(0);
}

static void clone_and_wait(const char *text) {
    static _Alignas(16) char stack[256 * 1024];
    wait_for_child(clone(print_and_leave, stack + sizeof stack, SIGCHLD, NULL));
}

static void raise_again(int number) {
    raise(number);
}

static void pass_on_sigterm(const char *text) {
    sigaction(SIGTERM, &(struct sigaction){.sa_handler = raise_again, .sa_flags = SA_RESETHAND},
              NULL);
}

// The file `count` has how many bytes the calls that returned have written.
static void count_until_killed(const char *microseconds) {
    int file = open("count", O_RDWR | O_CREAT | O_TRUNC, 0600);
    require(ftruncate(file, sizeof(size_t)) == 0, "ftruncate");
    volatile size_t *count = mmap(NULL, sizeof *count, PROT_WRITE, MAP_SHARED, file, 0);
    pid_t printer = getpid();
    if (fork() == 0) {
        while (*count < 100) {
            usleep(100);
        }
        usleep(strtoul(microseconds, NULL, 10));
        _exit(kill(printer, SIGTERM));
    }
    for (;; ++*count) {
        require(write(STDOUT_FILENO, &"abcdefg\n"[*count % 8], 1) == 1, "write");
    }
}

static const Step steps[] = {
    {"end_by", end_by},
    {"assert", fail_assertion},
    {"free_twice", free_twice},
    {"segfault", touch_forbidden_page},
    {"bus_error", read_past_end_of_file},
    {"trap", run_trap_instruction},
    {"arithmetic_error", raise_arithmetic_error},
    {"wild_jump", jump_to_nowhere},
    {"exit_group", exit_group},
    {"clone_and_wait", clone_and_wait},
    {"be_killed", be_killed},
    {"pass_on_sigterm", pass_on_sigterm},
    {"count_until_killed", count_until_killed},
    {"sigkill", kill_self},
    {"small_signal_stack", use_small_signal_stack},
    {"handle_crash", handle_crash},
    {"restore_handler", restore_handler},
    {"at_exit", at_exit},
    {"in_thread", in_thread},
    {"in_staying_thread", in_staying_thread},
    {"in_cancelled_thread", in_cancelled_thread},
    {"in_thread_destructor", in_thread_destructor},
    {"exec", replace_program},
    {NULL, NULL},
};

int main(int argc, char **argv) {
    return play_arguments(argv, steps);
}

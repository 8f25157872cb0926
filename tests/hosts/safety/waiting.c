// Steps that block a thread or lock a FILE, and steps that other threads take meanwhile.
#include <dlfcn.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio_ext.h>

#include "workers.h"

enum {
    BLOCK_SIZE = 8192,
    LINE_SIZE = 77,
    SEVERAL_PIPES_FULL = 300000,
};

// The blocks end in mid-line, as a runtime's buffer does. "lines" writes one line at a time.
static void flood_stdout(const char *way) {
    static char block[BLOCK_SIZE];
    for (size_t i = 0; i < sizeof block; i++) {
        block[i] = i % LINE_SIZE == LINE_SIZE - 1 ? '\n' : 'x';
    }
    size_t size = strcmp(way, "lines") == 0 ? LINE_SIZE : sizeof block;
    for (;;) {
        if (strcmp(way, "fwrite") == 0) {
            fwrite(block, 1, size, stdout);
        } else {
            require(write(STDOUT_FILENO, block, size) > 0, "write");
        }
    }
}

// Plays the named step with a long text that has no newline.
static void print_long_text(const char *name) {
    static char step[SEVERAL_PIPES_FULL];
    memset(step, 'x', sizeof step - 1);
    *stpcpy(step, name) = ':';
    play_step(step);
}

static void print_to_stdout(const char *text) {
    fputs(text, stdout);
}

static void flush_all(const char *text) {
    fflush(NULL);
}

static void flush_stdout(const char *text) {
    fflush(stdout);
}

static void write_own_file(const char *text) {
    FILE *file = fopen("data", "a");
    require(file != NULL && fputs(text, file) >= 0 && fclose(file) == 0, "writing a file");
}

static void poll_own_pipe(const char *text) {
    int ends[2];
    require(pipe(ends) == 0, "pipe");
    require(poll(&(struct pollfd){.fd = ends[0], .events = POLLIN}, 1, 1) == 0, "poll");
    close(ends[0]);
    close(ends[1]);
}

static void close_copy_of_stdout(const char *text) {
    close(dup(STDOUT_FILENO));
}

static void sync_descriptor(const char *text) {
    fsync(descriptor);
}

static void spawn_echo(const char *text) {
    pid_t child = 0;
    char *words[] = {"echo", "-n", (char *)text, NULL};
    require(posix_spawnp(&child, words[0], NULL, NULL, words, environ) == 0, "posix_spawnp");
    wait_for_child(child);
}

// Both functions came with glibc 2.39.
static void spawn_echo_by_pidfd(const char *function) {
    __typeof__(posix_spawn) *spawn = dlsym(RTLD_DEFAULT, function);
    int pidfd = -1;
    char *words[] = {"/bin/echo", "child", NULL};
    if (spawn == NULL || spawn(&pidfd, words[0], NULL, NULL, words, environ) != 0) {
        note("unsupported");
    }
    wait(NULL);
}

static void exec_true(const char *text) {
    execlp("true", "true", NULL);
}

static void call_exit(const char *text) {
    exit(0);
}

static void exit_at_once(const char *text) {
    _exit(0);
}

static void kill_parent(const char *text) {
    kill(getppid(), SIGKILL);
}

static void lock_stream(const char *text) {
    flockfile(stream);
}

static void unlock_stream(const char *text) {
    funlockfile(stream);
}

static void leave_locking_to_caller(const char *text) {
    __fsetlocking(stream, FSETLOCKING_BYCALLER);
}

static void print_by_fputs_unlocked(const char *text) {
    fputs_unlocked(text, stream);
}

static void print_by_fwrite_unlocked(const char *text) {
    fwrite_unlocked(text, 1, strlen(text), stream);
}

// The pointer keeps the compiler from inlining the call.
static void print_by_fputc_unlocked(const char *text) {
    int (*volatile put)(int, FILE *) = fputc_unlocked;
    for (; *text != '\0'; text++) {
        put(*text, stream);
    }
}

static void print_by_fwrite(const char *text) {
    fwrite(text, 1, strlen(text), stream);
}

static void flush_unlocked(const char *text) {
    fflush_unlocked(stream);
}

static void unlock_after_cancellation(void *file) {
    funlockfile(file);
}

// The cancellation is pending throughout. It may act in the step, but never in funlockfile, where
// the lock would stay taken.
static void play_locked_and_cancelled(const char *step) {
    pthread_cancel(pthread_self());
    flockfile(stream);
    pthread_cleanup_push(unlock_after_cancellation, stream);
    play_step(step);
    pthread_cleanup_pop(true);
}

static void open_copy(const char *text) {
    stream = fdopen(dup(descriptor), "w");
    require(stream != NULL, "fdopen");
}

static void close_stream(const char *text) {
    require(fclose(stream) == 0, "fclose");
}

static void reopen_stream(const char *path) {
    require(freopen(path, "w", stream) != NULL, "freopen");
}

// The test makes this process the leader of a session and of a process group.
static void terminate_self(const char *function) {
    if (strcmp(function, "kill") == 0) {
        kill(getpid(), SIGTERM);
    } else if (strcmp(function, "kill_own_group") == 0) {
        kill(0, SIGTERM);
    } else if (strcmp(function, "killpg") == 0) {
        killpg(getpid(), SIGTERM);
    } else if (strcmp(function, "sigqueue") == 0) {
        sigqueue(getpid(), SIGTERM, (union sigval){0});
    } else {
        raise(SIGTERM);
    }
    syscall(SYS_exit_group, HOST_FAILED);
}

static const char *handler_step;

static void play_handler_step(int number) {
    play_step(handler_step);
}

static void play_in_handler(const char *step) {
    handler_step = step;
    signal(SIGUSR1, play_handler_step);
    raise(SIGUSR1);
}

static const Step steps[] = {
    {"flood_stdout", flood_stdout},
    {"long_text", print_long_text},
    {"to_stdout", print_to_stdout},
    {"flush_all", flush_all},
    {"flush_stdout", flush_stdout},
    {"write_own_file", write_own_file},
    {"poll_own_pipe", poll_own_pipe},
    {"close_copy_of_stdout", close_copy_of_stdout},
    {"fsync", sync_descriptor},
    {"spawn_echo", spawn_echo},
    {"spawn_by_pidfd", spawn_echo_by_pidfd},
    {"exec", exec_true},
    {"exit", call_exit},
    {"_exit", exit_at_once},
    {"kill_parent", kill_parent},
    {"lock", lock_stream},
    {"unlock", unlock_stream},
    {"locking_by_caller", leave_locking_to_caller},
    {"fputs_unlocked", print_by_fputs_unlocked},
    {"fwrite_unlocked", print_by_fwrite_unlocked},
    {"fputc_unlocked", print_by_fputc_unlocked},
    {"fwrite", print_by_fwrite},
    {"fflush_unlocked", flush_unlocked},
    {"locked_and_cancelled", play_locked_and_cancelled},
    {"open_copy", open_copy},
    {"fclose", close_stream},
    {"freopen", reopen_stream},
    {"terminate", terminate_self},
    {"in_handler", play_in_handler},
    {NULL, NULL},
};

int main(int argc, char **argv) {
    return play_with_workers(argv, steps);
}

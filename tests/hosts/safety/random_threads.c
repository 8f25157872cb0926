// Plays the scripts that test_random_threads.c makes. Each thread has a stream of its own choice,
// so the printing steps here stand in for those of steps.h.
#include <poll.h>
#include <signal.h>

#include "workers.h"

enum {
    SMALLEST_PIPE = 4096,
    WRITES_UNTIL_IDLE = 200,
};

static _Thread_local int own_descriptor = STDOUT_FILENO;
static _Thread_local FILE *own_copy; // NULL while the thread prints to stdout or stderr itself.
static FILE *copies[MAX_WORKERS];    // By the letter of the thread that opened each.

static FILE *own_stream(void) {
    if (own_copy != NULL) {
        return own_copy;
    }
    return own_descriptor == STDOUT_FILENO ? stdout : stderr;
}

static void choose_own_stream(const char *name) {
    own_descriptor = strcmp(name, "stderr") == 0 ? STDERR_FILENO : STDOUT_FILENO;
    own_copy = NULL;
}

static void open_copy(const char *letter) {
    own_descriptor = dup(own_descriptor);
    own_copy = fdopen(own_descriptor, "w");
    require(own_copy != NULL, "fdopen");
    copies[letter[0] - 'a'] = own_copy;
}

static void close_copy(const char *letter) {
    require(fclose(copies[letter[0] - 'a']) == 0, "fclose");
}

static void reopen_stdout(const char *text) {
    require(freopen(NULL, "a", stdout) != NULL, "freopen");
}

// A signal may cut a write short.
static void write_all(int target, const char *text) {
    while (*text != '\0') {
        ssize_t written = write(target, text, strlen(text));
        require(written > 0, "write");
        text += written;
    }
}

static void by_write(const char *text) {
    write_all(own_descriptor, text);
}

static void by_write_to_stdout(const char *text) {
    write_all(STDOUT_FILENO, text);
}

static void by_fputs(const char *text) {
    require(fputs(text, own_stream()) >= 0, "fputs");
}

static void by_fwrite(const char *text) {
    require(fwrite(text, strlen(text), 1, own_stream()) == 1, "fwrite");
}

static void by_fprintf(const char *text) {
    require(fprintf(own_stream(), "%c%s", text[0], text + 1) == (int)strlen(text), "fprintf");
}

static void by_fputc(const char *text) {
    for (; *text != '\0'; text++) {
        require(fputc(*text, own_stream()) != EOF, "fputc");
    }
}

static void by_locked_inline_putc(const char *text) {
    FILE *file = own_stream();
    flockfile(file);
    for (; *text != '\0'; text++) {
        putc_unlocked(*text, file);
    }
    funlockfile(file);
}

static void flush_own_stream(const char *text) {
    require(fflush(own_stream()) == 0, "fflush");
}

static void flush_all(const char *text) {
    require(fflush(NULL) == 0, "fflush");
}

static void write_until_cancelled(const char *text) {
    for (int i = 0; i < WRITES_UNTIL_IDLE; i++) {
        by_write(text);
    }
    pause();
}

static void poll_briefly(const char *text) {
    int ends[2];
    require(pipe(ends) == 0, "pipe");
    poll(&(struct pollfd){.fd = ends[0], .events = POLLIN}, 1, 1);
    close(ends[0]);
    close(ends[1]);
}

static const char *_Atomic handler_step;
static sem_t has_handled;

static void play_handler_step(int number) {
    int saved_errno = errno;
    play_step(handler_step);
    sem_post(&has_handled);
    errno = saved_errno;
}

// The text is LETTER:STEP. The worker plays the step in a handler, whatever it was doing.
static void interrupt_worker(const char *name_and_step) {
    handler_step = name_and_step + strlen("b:");
    pthread_kill(worker_named(name_and_step)->thread, SIGUSR1);
    await_semaphore(&has_handled);
}

static const Step steps[] = {
    {"stream", choose_own_stream},
    {"open_copy", open_copy},
    {"close_copy", close_copy},
    {"reopen_stdout", reopen_stdout},
    {"write", by_write},
    {"write_to_stdout", by_write_to_stdout},
    {"fputs", by_fputs},
    {"fwrite", by_fwrite},
    {"fprintf", by_fprintf},
    {"fputc", by_fputc},
    {"locked_putc", by_locked_inline_putc},
    {"flush", flush_own_stream},
    {"flush_all", flush_all},
    {"write_until_cancelled", write_until_cancelled},
    {"poll", poll_briefly},
    {"interrupt", interrupt_worker},
    {NULL, NULL},
};

int main(int argc, char **argv) {
    fcntl(STDOUT_FILENO, F_SETPIPE_SZ, SMALLEST_PIPE);
    fcntl(STDERR_FILENO, F_SETPIPE_SZ, SMALLEST_PIPE);
    sem_init(&has_handled, 0, 0);
    signal(SIGUSR1, play_handler_step);
    return play_with_workers(argv, steps);
}

// A host that includes this plays its arguments in order. Each is a step, NAME or NAME:TEXT, from
// the table here or from the host's own.
#pragma once

#include <sys/syscall.h>

#include "host.h"

typedef struct {
    const char *name;
    void (*play)(const char *text);
} Step;

// Where the printing steps print: stdout, until a `stream` step.
static FILE *stream;
static int descriptor = STDOUT_FILENO;

static void choose_stream(const char *name) {
    bool is_stderr = strcmp(name, "stderr") == 0;
    stream = is_stderr ? stderr : stdout;
    descriptor = is_stderr ? STDERR_FILENO : STDOUT_FILENO;
}

static void print_by_write(const char *text) {
    write_text(descriptor, text);
}

static void print_by_fputs(const char *text) {
    fputs(text, stream);
}

static void print_by_fprintf(const char *text) {
    fprintf(stream, "%.*s", (int)strlen(text), text);
}

// With optimisation this stores into the FILE's buffer, and calls libc only when that is full.
static void print_inline(const char *text) {
    for (; *text != '\0'; text++) {
        putc_unlocked(*text, stream);
    }
}

static void flush_stream(const char *text) {
    fflush(stream);
}

static void print_and_flush(const char *text) {
    fputs(text, stream);
    fflush(stream);
}

static void set_buffering(const char *mode) {
    static char buffer[BUFSIZ];
    if (strcmp(mode, "none") == 0) {
        setvbuf(stream, NULL, _IONBF, 0);
    } else {
        setvbuf(stream, buffer, strcmp(mode, "line") == 0 ? _IOLBF : _IOFBF, sizeof buffer);
    }
}

// No hook sees this read, so only the timer can release the text that is held.
static void wait_step(const char *text) {
    char byte = 0;
    while (byte != '\n') {
        require(syscall(SYS_read, STDIN_FILENO, &byte, 1) == 1, "waiting for the test");
    }
}

// The timer's thread leaves once it has released what was held.
static void wait_until_alone(const char *text) {
    while (status_field("Threads:", 10) > 1) {
        usleep(1000);
    }
}

static void note_threads(const char *text) {
    note("threads %llu", status_field("Threads:", 10));
}

static void note_handlers(const char *text) {
    note("caught signals %llx", status_field("SigCgt:", 16));
}

static const Step common_steps[] = {
    {"stream", choose_stream},
    {"write", print_by_write},
    {"fputs", print_by_fputs},
    {"fprintf", print_by_fprintf},
    {"inline", print_inline},
    {"flush", flush_stream},
    {"flushed", print_and_flush},
    {"buffering", set_buffering},
    {"wait", wait_step},
    {"wait_until_alone", wait_until_alone},
    {"note_threads", note_threads},
    {"note_handlers", note_handlers},
    {NULL, NULL},
};

static const Step *host_steps;
static const Step *shared_steps = common_steps; // Those of workers.h, in a host that has workers.

static bool play_from(const Step *steps, const char *argument) {
    size_t length = strcspn(argument, ":");
    for (const Step *step = steps; step->name != NULL; step++) {
        if (strlen(step->name) == length && strncmp(step->name, argument, length) == 0) {
            step->play(argument[length] == ':' ? argument + length + 1 : "");
            return true;
        }
    }
    return false;
}

static void play_step(const char *argument) {
    require(play_from(host_steps, argument) || play_from(shared_steps, argument) ||
                play_from(common_steps, argument),
            argument);
}

// The table ends with a step that has no name.
static int play_arguments(char **argv, const Step *steps) {
    stream = stdout;
    host_steps = steps;
    for (char **argument = argv + 1; *argument != NULL; argument++) {
        play_step(*argument);
    }
    return 0;
}

// Plays a random sequence of output calls, flushes, buffering modes, seeks, redirections, threads
// and children on stdout and stderr.
// Arguments: a seed, the most bytes to print, and "flush" or "mix": whether buffers are flushed
// before a call that goes past them. It notes a checksum of what the calls returned.
#include <err.h>
#include <error.h>
#include <signal.h>
#include <stdint.h>
#include <stdio_ext.h>
#include <sys/uio.h>
#include <wchar.h>

#include "host.h"

enum {
    LONGEST_TEXT = 20000,
};

static uint64_t random_state;

// SplitMix64.
static size_t random_below(size_t limit) {
    random_state += 0x9e3779b97f4a7c15;
    uint64_t mixed = (random_state ^ (random_state >> 30)) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111eb;
    return (mixed ^ (mixed >> 31)) % limit;
}

// "NO" starts like the tests' anchored rule, so that such text is held.
static const char *random_text(size_t room) {
    static const char *const words[] = {"a",  "word ", "NO",   "0123456789", "\n",
                                        "\n", "\r",    "\r\n", "\033[31m",   "\xff"};
    static char text[LONGEST_TEXT + 16];
    size_t size = 1 + random_below(random_below(40) == 0 ? LONGEST_TEXT : 12);
    size_t choices = random_below(2) == 0 ? 4 : COUNT_OF(words); // The first four end no line.
    char *end = text;
    while ((size_t)(end - text) < size) {
        end = stpcpy(end, words[random_below(choices)]);
    }
    if ((size_t)(end - text) > room) {
        text[room] = '\0';
    }
    return text;
}

static long by_fputs(FILE *stream, const char *text) {
    return fputs(text, stream);
}

static long by_fwrite(FILE *stream, const char *text) {
    return (long)fwrite(text, 1, strlen(text), stream);
}

static long by_fwrite_unlocked(FILE *stream, const char *text) {
    return (long)fwrite_unlocked(text, strlen(text), 1, stream);
}

static long by_fprintf(FILE *stream, const char *text) {
    return fprintf(stream, "%c%s", text[0], text + 1);
}

static long by_puts(FILE *stream, const char *text) {
    return puts(text + 1);
}

static long by_fputc(FILE *stream, const char *text) {
    long sum = 0;
    for (; *text != '\0'; text++) {
        sum += fputc(*text, stream);
    }
    return sum;
}

static long by_inline_putc(FILE *stream, const char *text) {
    long sum = 0;
    for (; *text != '\0'; text++) {
        sum += putc_unlocked(*text, stream);
    }
    return sum;
}

static long by_write(FILE *stream, const char *text) {
    return write(fileno(stream), text, strlen(text));
}

static long by_writev(FILE *stream, const char *text) {
    size_t cut = random_below(strlen(text) + 1);
    struct iovec parts[] = {{(void *)text, cut}, {(void *)(text + cut), strlen(text) - cut}};
    return writev(fileno(stream), parts, COUNT_OF(parts));
}

static long by_dprintf(FILE *stream, const char *text) {
    return dprintf(fileno(stream), "%s", text);
}

static long by_locked_inline_putc(FILE *stream, const char *text) {
    flockfile(stream);
    long sum = by_inline_putc(stream, text);
    funlockfile(stream);
    return sum;
}

static long by_perror(FILE *stream, const char *text) {
    errno = ENOENT;
    perror(text);
    return 0;
}

static long by_warnx(FILE *stream, const char *text) {
    warnx("%s", text);
    return 0;
}

static long by_error(FILE *stream, const char *text) {
    error(0, ENOENT, "%s", text);
    return error_message_count;
}

static long by_other_file(FILE *stream, const char *text) {
    FILE *other = fdopen(dup(fileno(stream)), "w");
    return fputs(text, other) + fclose(other);
}

static long by_wide_file(FILE *stream, const char *text) {
    FILE *other = fdopen(dup(fileno(stream)), "w");
    for (; *text != '\0'; text++) {
        fputwc((unsigned char)*text, other);
    }
    return fwprintf(other, L"%d", 7) + fclose(other);
}

static FILE *handed_stream;
static const char *handed_text;

static void write_handed_text(int number) {
    by_write(handed_stream, handed_text);
}

static long by_signal_handler(FILE *stream, const char *text) {
    handed_stream = stream;
    handed_text = text;
    signal(SIGUSR1, write_handed_text);
    return raise(SIGUSR1);
}

static long by_child(FILE *stream, const char *text) {
    pid_t child = fork();
    if (child == 0) {
        by_write(stream, text);
        _exit(0);
    }
    return wait_for_child(child);
}

static void *print_handed_text(void *unused) {
    by_inline_putc(handed_stream, handed_text);
    by_write(handed_stream, "thread");
    return unused;
}

// Only each thread's own order is promised, so lines are ended and blocks cut before the handover.
static long by_thread(FILE *stream, const char *text) {
    handed_stream = stream;
    handed_text = strlen(text) < 100 ? text : "";
    fputc('\n', stdout);
    fputc('\n', stderr);
    fflush(NULL);
    fdatasync(STDOUT_FILENO);
    fdatasync(STDERR_FILENO);
    pthread_join(start_thread(print_handed_text, NULL), NULL);
    return fflush(stream);
}

typedef struct {
    const char *name;
    long (*print)(FILE *stream, const char *text);
    bool bypasses_buffer;
} Call;

static const Call calls[] = {
    {"fputs", by_fputs, false},
    {"fwrite", by_fwrite, false},
    {"fwrite_unlocked", by_fwrite_unlocked, false},
    {"fprintf", by_fprintf, false},
    {"puts", by_puts, false},
    {"fputc", by_fputc, false},
    {"inline putc", by_inline_putc, false},
    {"inline putc under flockfile", by_locked_inline_putc, false},
    {"perror", by_perror, true},
    {"warnx", by_warnx, true},
    {"error", by_error, true},
    {"another FILE", by_other_file, true},
    {"a wide FILE", by_wide_file, true},
    {"a signal handler", by_signal_handler, true},
    {"a child", by_child, true},
    {"a thread", by_thread, true},
    {"write", by_write, true},
    {"writev", by_writev, true},
    {"dprintf", by_dprintf, true},
};

// With TRACE set, the notes list every call, to help with a seed that fails.
static void trace(const char *call, FILE *stream, const char *text) {
    if (getenv("TRACE") != NULL) {
        note("%s on %d: [%s]", call, fileno(stream), text);
    }
}

static void change_buffering(FILE *stream) {
    static char buffers[3][BUFSIZ];
    static const int modes[] = {_IONBF, _IOLBF, _IOFBF};
    static const char *const names[] = {"none", "line", "full"};
    size_t choice = random_below(COUNT_OF(modes));
    trace("setvbuf", stream, names[choice]);
    fflush(stream);
    setvbuf(stream, modes[choice] == _IONBF ? NULL : buffers[fileno(stream)], modes[choice],
            BUFSIZ);
    // After setvbuf on a stream in use, glibc takes the buffer for full until it has written once.
    fputc('\n', stream);
    fflush(stream);
}

// Never backward: the test reads a file as it grows.
static long ask_or_move(FILE *stream) {
    size_t choice = random_below(5);
    trace("position", stream, (const char[]){(char)('0' + choice), '\0'});
    switch (choice) {
    case 0:
        return ftell(stream);
    case 1:
        return fseek(stream, 0, SEEK_END);
    case 2:
        return fflush(stream) + lseek(fileno(stream), 0, SEEK_CUR);
    case 3:
        return fflush(stream) + lseek(fileno(stream), 0, SEEK_END);
    default:
        _flushlbf();
        return 0;
    }
}

// For a moment, it leads where the other stream does.
static void redirect(FILE *stream) {
    trace("dup2", stream, "");
    int saved = dup(fileno(stream));
    dup2(stream == stdout ? STDERR_FILENO : STDOUT_FILENO, fileno(stream));
    by_write(stream, "redirected");
    dup2(saved, fileno(stream));
    close(saved);
}

int main(int argc, char **argv) {
    require(argc == 4, "three arguments");
    random_state = strtoull(argv[1], NULL, 10);
    size_t room = strtoul(argv[2], NULL, 10);
    bool flushes_first = strcmp(argv[3], "flush") == 0;
    uint64_t checksum = 0;

    while (room > 0) {
        FILE *stream = random_below(3) == 0 ? stderr : stdout;
        size_t action = random_below(40);
        if (action == 0) {
            change_buffering(stream);
        } else if (action == 1) {
            trace("fflush of all", stream, "");
            fflush(NULL);
        } else if (action < 8) {
            trace("fflush", stream, "");
            fflush(stream);
        } else if (action < 10) {
            checksum = checksum * 31 + (uint64_t)ask_or_move(stream);
        } else if (action == 10) {
            fflush(NULL);
            redirect(stream);
        } else {
            const Call *call = &calls[random_below(COUNT_OF(calls))];
            const char *text = random_text(room);
            if (call->bypasses_buffer && flushes_first) {
                fflush(NULL);
            }
            trace(call->name, stream, text);
            checksum = checksum * 31 + (uint64_t)call->print(stream, text);
            room -= strlen(text);
        }
    }
    note("checksum %llx", (unsigned long long)checksum);
    return 0;
}

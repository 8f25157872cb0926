// Steps that make output fail, and note what each call then returns.
#include <limits.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/uio.h>

#include "steps.h"

// No output call sets this, so a note shows whether a call left errno alone.
enum {
    UNTOUCHED = EDOM,
};

static void note_call(const char *call, long result) {
    note("%s %ld, %s, ferror %d", call, result, strerrorname_np(errno), ferror(stream) != 0);
}

static void try_write(const char *text) {
    errno = UNTOUCHED;
    note_call("write", write(descriptor, text, strlen(text)));
}

static void try_writev(const char *text) {
    struct iovec halves[] = {{(void *)text, 1}, {(void *)(text + 1), strlen(text) - 1}};
    errno = UNTOUCHED;
    note_call("writev", writev(descriptor, halves, COUNT_OF(halves)));
}

static void try_odd_arguments(const char *text) {
    static struct iovec too_many[IOV_MAX + 1];
    for (size_t i = 0; i < COUNT_OF(too_many); i++) {
        too_many[i] = (struct iovec){"\n", 1};
    }
    volatile int negative = -1;
    errno = UNTOUCHED;
    note_call("empty write", write(descriptor, NULL, 0));
    note_call("empty writev", writev(descriptor, NULL, 0));
    note_call("empty fwrite", (long)fwrite(text, 0, 1, stream));
    note_call("negative descriptor", write(negative, "x\n", 2));
    note_call("huge descriptor", write(INT_MAX, "x\n", 2));
    note_call("negative count", writev(descriptor, too_many, negative));
    note_call("too many parts", writev(descriptor, too_many, COUNT_OF(too_many)));
}

static void try_dprintf(const char *text) {
    errno = UNTOUCHED;
    note_call("dprintf", dprintf(descriptor, "%s", text));
}

static void try_fputs(const char *text) {
    errno = UNTOUCHED;
    note_call("fputs", fputs(text, stream));
}

static void try_fprintf(const char *text) {
    errno = UNTOUCHED;
    note_call("fprintf", fprintf(stream, "%s", text));
}

static void try_fwrite(const char *text) {
    errno = UNTOUCHED;
    note_call("fwrite", (long)fwrite(text, 1, strlen(text), stream));
}

static void try_fputc(const char *text) {
    for (; *text != '\0'; text++) {
        errno = UNTOUCHED;
        note_call("fputc", fputc(*text, stream));
    }
}

static void try_flush(const char *text) {
    errno = UNTOUCHED;
    note_call("fflush", fflush(stream));
}

static void try_fclose(const char *text) {
    errno = UNTOUCHED;
    int result = fclose(stream);
    note("fclose %d, %s", result, strerrorname_np(errno));
}

static void replace_descriptor(int replacement) {
    require(dup2(replacement, descriptor) == descriptor, "dup2");
    close(replacement);
}

static void fail_with(const char *error) {
    if (strcmp(error, "ENOSPC") == 0) {
        replace_descriptor(open("/dev/full", O_WRONLY));
    } else if (strcmp(error, "EPIPE") == 0) {
        int ends[2];
        require(pipe(ends) == 0, "pipe");
        close(ends[0]);
        replace_descriptor(ends[1]);
    } else {
        close(descriptor);
    }
}

static int reader;

static void pipe_with_reader(const char *text) {
    int ends[2];
    require(pipe(ends) == 0, "pipe");
    reader = ends[0];
    replace_descriptor(ends[1]);
}

static void lose_reader(const char *text) {
    close(reader);
}

static void ignore_sigpipe(const char *text) {
    signal(SIGPIPE, SIG_IGN);
}

static void limit_file_size(const char *size) {
    signal(SIGXFSZ, SIG_IGN);
    rlim_t limit = strtoul(size, NULL, 10);
    require(setrlimit(RLIMIT_FSIZE, &(struct rlimit){limit, limit}) == 0, "setrlimit");
}

static void try_long_write(const char *count) {
    size_t size = strtoul(count, NULL, 10);
    char *text = calloc(size + 1, 1);
    for (size_t i = 0; i < size; i++) {
        text[i] = i % 10 == 9 ? '\n' : 'x';
    }
    try_write(text);
    free(text);
}

static void end_by_exit(const char *status) {
    exit((int)strtol(status, NULL, 10));
}

static void end_at_once(const char *status) {
    _exit((int)strtol(status, NULL, 10));
}

static void end_quickly(const char *status) {
    quick_exit((int)strtol(status, NULL, 10));
}

static const Step steps[] = {
    {"try_write", try_write},
    {"try_writev", try_writev},
    {"try_odd_arguments", try_odd_arguments},
    {"try_dprintf", try_dprintf},
    {"try_fputs", try_fputs},
    {"try_fprintf", try_fprintf},
    {"try_fwrite", try_fwrite},
    {"try_fputc", try_fputc},
    {"try_flush", try_flush},
    {"try_fclose", try_fclose},
    {"try_long_write", try_long_write},
    {"fail_with", fail_with},
    {"pipe_with_reader", pipe_with_reader},
    {"lose_reader", lose_reader},
    {"ignore_sigpipe", ignore_sigpipe},
    {"limit_file_size", limit_file_size},
    {"exit", end_by_exit},
    {"_exit", end_at_once},
    {"quick_exit", end_quickly},
    {NULL, NULL},
};

int main(int argc, char **argv) {
    return play_arguments(argv, steps);
}

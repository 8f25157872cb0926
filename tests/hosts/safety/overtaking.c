// Steps that reach the stream's file by some way other than printing, and note what they find.
#include <execinfo.h>
#include <netdb.h>
#include <signal.h>
#include <stdio_ext.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <wchar.h>

#include "steps.h"

// The file starts with 4,000 bytes, so that a buffer is nearly used up at its end.
static void reopen(const char *mode) {
    FILE *log = fopen("log", "w");
    for (int i = 0; i < 400; i++) {
        fprintf(log, "line %4d\n", i);
    }
    fclose(log);
    require(freopen("log", mode, stream) != NULL, "freopen");
}

static void note_log(const char *text) {
    static char content[32 * 1024];
    fclose(stream);
    ssize_t size = read(open("log", O_RDONLY), content, sizeof content);
    for (ssize_t i = 0; i < size; i++) {
        content[i] = (char)(content[i] == '\0' ? '~' : content[i]);
    }
    note("%s", content);
}

static void flush_long_text(const char *ending) {
    fprintf(stream, "%9000d%s", 7, ending);
    fflush(stream);
}

static void move_by_stdio(const char *how) {
    char line[16] = "";
    fpos_t position;
    if (strcmp(how, "rewind") == 0) {
        rewind(stream);
    } else if (strcmp(how, "fgets") == 0) {
        note("fgets %s", fgets(line, sizeof line, stream) != NULL ? line : "nothing");
    } else if (strcmp(how, "fsetpos") == 0) {
        note("fgetpos %d", fgetpos(stream, &position));
        note("fsetpos %d", fsetpos(stream, &position));
    } else if (strcmp(how, "ftell") != 0) {
        note("fseek %d", fseek(stream, -2, strcmp(how, "from_end") == 0 ? SEEK_END : SEEK_CUR));
    }
    note("at %ld", ftell(stream));
}

static void move_by_descriptor(const char *how) {
    char bytes[8] = "";
    struct iovec part = {bytes, sizeof bytes - 1};
    long result = 0;
    if (strcmp(how, "read") == 0) {
        result = read(descriptor, bytes, sizeof bytes - 1);
    } else if (strcmp(how, "readv") == 0) {
        result = readv(descriptor, &part, 1);
    } else if (strcmp(how, "pread") == 0) {
        result = pread(descriptor, bytes, sizeof bytes - 1, 0);
    } else if (strcmp(how, "pwrite") == 0) {
        result = pwrite(descriptor, "#", 1, 1);
    } else if (strcmp(how, "ftruncate") == 0) {
        result = ftruncate(descriptor, 1);
    } else if (strcmp(how, "truncate") == 0) {
        result = truncate("log", 1);
    } else if (strcmp(how, "append") == 0) {
        result = fcntl(descriptor, F_SETFL, O_APPEND);
    } else if (strcmp(how, "open_again") == 0) {
        result = read(open("log", O_RDONLY), bytes, sizeof bytes - 1);
    } else if (strcmp(how, "fallocate") == 0) {
        result = posix_fallocate(descriptor, 0, 5000);
    } else {
        result = lseek(dup(descriptor), 1, SEEK_SET);
    }
    note("%s %ld %s", how, result, bytes);
}

static void read_wide_text_back(const char *text) {
    wchar_t back[16] = L"";
    fputws(L"hello\n", stream);
    rewind(stream);
    note("read %ls", fgetws(back, COUNT_OF(back), stream) != NULL ? back : L"nothing");
}

static void purge(const char *text) {
    __fpurge(stream);
}

static void print_by_libc(const char *text) {
    void *frame = (void *)0x1234; // NOLINT(performance-no-int-to-ptr): it lies in no object
    int source = open("source", O_RDWR | O_CREAT, 0600);
    require(pwrite(source, "file\n", 5, 0) == 5, "pwrite");
    fputs("at: ", stderr);
    backtrace_symbols_fd(&frame, 1, STDERR_FILENO);
    fputs("lookup: ", stderr);
    herror("host");
    fputs("options: ", stderr);
    require(getopt(2, (char *[]){"app", "-x", NULL}, "a") == '?', "getopt");
    fputs("signal: ", stderr);
    psiginfo(&(siginfo_t){.si_signo = SIGUSR1, .si_code = SI_KERNEL}, "got");
    fputs("vector: ", stderr);
    pwritev2(STDERR_FILENO, &(struct iovec){"text\n", 5}, 1, -1, 0);
    fputs("copy: ", stderr);
    sendfile(STDERR_FILENO, source, NULL, 5);
}

static void print_error(const char *text) {
    errno = ENOENT;
    perror(text);
}

static void talk_on_socket(const char *text) {
    int ends[2];
    char got[64] = "";
    require(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0, "socketpair");
    dup2(ends[0], descriptor);
    write_text(descriptor, "a");
    send(descriptor, "b\n", 2, 0);
    write_text(descriptor, "c");
    sendmsg(descriptor, &(struct msghdr){.msg_iov = &(struct iovec){"d\n", 2}, .msg_iovlen = 1}, 0);
    write_text(descriptor, "{}");
    shutdown(ends[0], SHUT_WR);
    recv(ends[1], got, sizeof got - 1, MSG_WAITALL);
    note("%s", got);
}

// As pytest does around a test.
static void print_while_captured(const char *text) {
    int saved = dup(descriptor);
    dup2(fileno(tmpfile()), descriptor);
    fputs(text, stream);
    dup2(saved, descriptor);
}

static void leave_at_once(const char *text) {
    _exit(0);
}

static const Step steps[] = {
    {"reopen", reopen},
    {"note_log", note_log},
    {"flush_long_text", flush_long_text},
    {"stdio", move_by_stdio},
    {"descriptor", move_by_descriptor},
    {"read_wide_text_back", read_wide_text_back},
    {"purge", purge},
    {"print_by_libc", print_by_libc},
    {"perror", print_error},
    {"talk_on_socket", talk_on_socket},
    {"while_captured", print_while_captured},
    {"_exit", leave_at_once},
    {NULL, NULL},
};

int main(int argc, char **argv) {
    return play_arguments(argv, steps);
}

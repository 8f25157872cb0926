// Uses each call of quiet.h. The first argument names a scenario.
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "calls.h"

#define TO_HOST(format)                                                                            \
    "rules = ({ match = \"^noise\"; action = \"route\"; to = \"host\"; " format " });"

static void print_both(const char *when) {
    printf("noise %s\nother %s\n", when, when);
}

static void replacing(char **unused) {
    (void)unused;
    CALL(quiet_stop)();
    require(CALL(quiet_start)(DROP_NOISE) == 0);
    print_both("1");
    require(CALL(quiet_start)("rules = ({ match = \"^other\"; action = \"drop\"; });") == 0);
    print_both("2");
    require(CALL(quiet_start)("rules = (\n{ mach = \"x\"; action = \"drop\"; });") == -1);
    fprintf(stderr, "%s\n", CALL(quiet_error)());
    require(CALL(quiet_start)(NULL) == -1);
    print_both("3");
    CALL(quiet_stop)();
    print_both("4");
}

static void *check_no_error(void *unused) {
    require(*CALL(quiet_error)() == '\0');
    return unused;
}

static void in_thread(void *(*job)(void *)) {
    pthread_t thread;
    pthread_create(&thread, NULL, job, NULL);
    pthread_join(thread, NULL);
}

static void failing(char **unused) {
    (void)unused;
    require(CALL(quiet_start)("rules") == -1);
    in_thread(check_no_error);
    puts("noise");
}

static void with_text(char **text) {
    print_both("1");
    require(CALL(quiet_start)(text[0]) == 0);
    print_both("2");
    puts("Skipped 3 configs for x");
    CALL(quiet_stop)();
    print_both("3");
}

static void stopping(char **unused) {
    (void)unused;
    require(CALL(quiet_start)(
                "hold_ms = 600000; rules = ({ match = \"x\"; action = \"drop\"; });") == 0);
    fputs("held", stderr);
    CALL(quiet_stop)();
    raise(SIGKILL);
}

// No hook sees this text until exit flushes it.
static void bypassing(char **unused) {
    (void)unused;
    __typeof__(puts) *libcs_puts = dlsym(open_library("libc.so.6", RTLD_NOW), "puts");
    require(CALL(quiet_start)(DROP_NOISE) == 0);
    libcs_puts("noise 1\nother 1");
    CALL(quiet_stop)();
    libcs_puts("other 2\nnoise 2");
}

static void *print_with_own_value(void *unused) {
    puts("noise unset");
    require(CALL(quiet_set)("job", "second") == 0);
    puts("noise set");
    return unused;
}

static void setting(char **text) {
    char value[] = "first \"{pid}\" %s";
    require(CALL(quiet_set)("job", value) == 0);
    memset(value, 'x', sizeof value - 1);
    require(CALL(quiet_start)(text[0]) == 0);
    in_thread(print_with_own_value);
    puts("noise main");
    require(CALL(quiet_set)("job", NULL) == 0);
    puts("noise cleared");
    require(CALL(quiet_set)("pid", "1") == -1 && strstr(CALL(quiet_error)(), "built-in") != NULL);
    require(CALL(quiet_set)("a b", "1") == -1 && CALL(quiet_set)("", "1") == -1);
    require(CALL(quiet_set)(NULL, "1") == -1);
}

static void *print_soon(void *unused) {
    usleep(20000);
    puts("noise awaited");
    return unused;
}

static void taking(char **unused) {
    (void)unused;
    char buffer[32] = "untouched";
    require(CALL(quiet_next)(buffer, sizeof buffer, 0) == 0);
    require(CALL(quiet_start)(TO_HOST("")) == 0);
    require(CALL(quiet_next)(buffer, sizeof buffer, 20) == 0);
    puts("noise 1");
    fputs("noise 22\n", stderr);
    require(CALL(quiet_queued)() == 8 + 9);
    require(CALL(quiet_next)(NULL, 0, 0) == 8 && CALL(quiet_next)(buffer, 7, 0) == 8);
    require(strcmp(buffer, "untouched") == 0);
    require(CALL(quiet_next)(buffer, 8, 0) == 8 && strcmp(buffer, "noise 1\nd") == 0);
    CALL(quiet_stop)();
    require(CALL(quiet_next)(buffer, sizeof buffer, 0) == 9 && strcmp(buffer, "noise 22\n") == 0);

    require(CALL(quiet_start)(TO_HOST("")) == 0);
    pthread_t thread;
    pthread_create(&thread, NULL, print_soon, NULL);
    require(CALL(quiet_next)(buffer, sizeof buffer, -1) == 14);
    pthread_join(thread, NULL);
    printf("got %s", buffer);
}

// 1,024 bytes a line, so 16,384 fit.
static void overflowing(char **unused) {
    (void)unused;
    __typeof__(quiet_next) *next = CALL(quiet_next);
    require(CALL(quiet_start)(TO_HOST("")) == 0);
    for (int i = 0; i < 16384 + 2; i++) {
        printf("noise %-1017d\n", i);
    }
    char buffer[2048];
    int count = 0;
    for (; next(buffer, sizeof buffer, 0) > 0; count++) {
        require(strtol(buffer + strlen("noise "), NULL, 10) == count);
    }
    puts("noise again");
    require(next(buffer, sizeof buffer, 0) > 0);
    printf("took %d\n", count);
}

static void print_late(void) {
    fputs("noise at exit\n", stderr);
}

static void leaving(char **way) {
    atexit(print_late);
    require(CALL(quiet_start)(TO_HOST("format = \"json\";")) == 0);
    puts("noise out");
    fputs("noise err\n", stderr);
    if (fork() == 0) {
        _exit(0);
    }
    wait(NULL);
    if (strcmp(way[0], "abort") == 0) {
        abort();
    } else if (strcmp(way[0], "crash") == 0) {
        *(volatile char *)"read-only" = 0;
    } else if (strcmp(way[0], "exec") == 0) {
        execlp("true", "true", NULL);
    } else if (strcmp(way[0], "_exit") == 0) {
        _exit(0);
    }
}

static int push(const char *rules, unsigned flags) {
    const int layer = CALL(quiet_push)(rules, flags);
    require(layer > 0);
    return layer;
}

static void layering(char **unused) {
    (void)unused;
    const int drop = push(DROP_NOISE, 0);
    const int keep = push("rules = ({ match = \"^noise [23]\"; action = \"keep\"; });", 0);
    const int behind =
        push("rules = ({ match = \"2|other 1\"; action = \"drop\"; });", QUIET_BEHIND);
    require(CALL(quiet_push)("rules = ({ mach = \"x\"; });", 0) == -1);
    require(strstr(CALL(quiet_error)(), "mach") != NULL);
    require(CALL(quiet_push)(NULL, 0) == -1 && CALL(quiet_push)("", 1U << 20) == -1);
    print_both("1");
    print_both("2");
    const int again = push(DROP_NOISE, 0);
    print_both("3");
    CALL(quiet_pop)(drop);
    CALL(quiet_pop)(drop);
    CALL(quiet_pop)(-1);
    CALL(quiet_pop)(behind);
    CALL(quiet_stop)();
    print_both("4");
    CALL(quiet_pop)(again);
    CALL(quiet_pop)(keep);
    print_both("5");
}

static void push_and_pop(void) {
    CALL(quiet_pop)(push("rules = ({ match = \"unrelated\"; action = \"drop\"; });", 0));
}

static void keeping_state(char **unused) {
    (void)unused;
    const char *rules =
        "rules = ({ match = \"^flood\"; action = \"keep\"; first = 1; by = \"shape\"; name = "
        "\"f\"; },"
        "  { match = \"^head\"; action = \"drop\"; name = \"head\"; },"
        "  { match = \"^tail\"; after = \"head\"; action = \"drop\"; },"
        "  { match = \"^begin\"; block = { until = \"^end\"; }; action = \"drop\"; },"
        "  { match = \"^queued\"; action = \"route\"; to = \"host\"; });";
    const int layer = push(rules, 0);
    const char *const lines[] = {"flood 1", "flood 2", "flood 3", "head", "tail",
                                 "queued",  "begin",   "middle",  "end",  "last"};
    for (size_t i = 0; i < sizeof lines / sizeof *lines; i++) {
        fprintf(stderr, "%s\n", lines[i]);
        push_and_pop();
    }
    CALL(quiet_pop)(layer);
    char buffer[32];
    require(CALL(quiet_next)(buffer, sizeof buffer, 0) == 7);
    push(rules, 0);
    fputs("flood 4\n", stderr);
}

static void *print_from_thread(void *unused) {
    print_both("thread");
    return unused;
}

static void *push_for_own_thread(void *unused) {
    push("rules = ({ match = \"^other\"; action = \"drop\"; });", QUIET_THIS_THREAD);
    return print_from_thread(unused);
}

static void in_one_thread(char **unused) {
    (void)unused;
    push(DROP_NOISE, QUIET_THIS_THREAD);
    in_thread(push_for_own_thread);
    in_thread(print_from_thread);
    print_both("main");
}

static void collecting(char **unused) {
    (void)unused;
    const int layer = push(DROP_NOISE, QUIET_COLLECT);
    require(CALL(quiet_wait)(layer, 1) == 0);
    print_both("1");
    print_both("2");
    CALL(quiet_pop)(layer);
    const ssize_t length = CALL(quiet_read)(layer, NULL, 0);
    require(CALL(quiet_wait)(layer, -1) == length + 8 && CALL(quiet_queued)() == 0);
    char buffer[256] = "";
    require(CALL(quiet_read)(layer, buffer, (size_t)length + 1) == length);
    require(strncmp(buffer, "\r[\"", 3) == 0);
    require(strcmp(strchr(buffer, ','), ",\"stdout\",\"\",\"text:1\"]\nnoise 1\n") == 0);
}

static void *push_without_end(void *unused) {
    for (;;) {
        push_and_pop();
    }
    return unused;
}

static void forking(char **unused) {
    (void)unused;
    push(DROP_NOISE, 0);
    pthread_t thread;
    pthread_create(&thread, NULL, push_without_end, NULL);
    for (int i = 0; i < 50; i++) {
        if (fork() == 0) {
            alarm(20);
            push_and_pop();
            _exit(dprintf(STDOUT_FILENO, "noise\n") < 0);
        }
        int status = 0;
        require(wait(&status) > 0 && status == 0);
    }
    _exit(0);
}

int main(int argc, char **argv) {
    static const struct scenario SCENARIOS[] = {
        {"replacing", replacing},
        {"failing", failing},
        {"with_text", with_text},
        {"stopping", stopping},
        {"setting", setting},
        {"taking", taking},
        {"leaving", leaving},
        {"overflowing", overflowing},
        {"bypassing", bypassing},
        {"layering", layering},
        {"keeping_state", keeping_state},
        {"in_one_thread", in_one_thread},
        {"collecting", collecting},
        {"forking", forking},
    };
    return argc > 1 ? play(SCENARIOS, argv) : 2;
}

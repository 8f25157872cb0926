// Attaches in various company. The arguments name a scenario, and copies of vendor.c.
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <unistd.h>

#include "calls.h"

enum {
    PRINTERS = 8,
    SWITCHES = 10000,
    LOADERS = 4
};

static int binding(void) {
    return getenv("DEEPBIND") != NULL ? RTLD_LAZY | RTLD_DEEPBIND : RTLD_LAZY;
}

static void before_and_after(char **vendors) {
    void *used = open_library(vendors[0], binding());
    void *unused = open_library(vendors[1], binding());
    print_in(used, "noise before");
    puts("noise in the buffer");
    require(CALL(quiet_start)(DROP_NOISE) == 0);
    setenv("GREETING", "noise of a constructor", 1);
    void *later = open_library(vendors[2], binding());
    puts("noise of the program");
    print_in(used, "noise");
    print_in(unused, "noise");
    print_in(later, "noise");
    print_in(later, "kept");
    CALL(quiet_stop)();
    print_in(unused, "noise after");
}

static void load_and_print(char **vendors) {
    void *vendor = open_library(vendors[0], binding());
    print_in(vendor, "noise");
    print_in(vendor, "kept *");
}

static void start_and_print(char **vendors) {
    if (CALL(quiet_start)(DROP_NOISE) != 0) {
        give_up(CALL(quiet_error)());
    }
    load_and_print(vendors);
}

static void *print_in_thread(void *vendor) {
    printf("kept %.1f\n", 2.5);
    print_in(vendor, "noise");
    return NULL;
}

// The libraries ask for ever less, down to one byte, so that no room is left.
static void without_static_tls(char **libraries) {
    bool refused = false;
    for (char **library = libraries + 1; *library != NULL; library++) {
        refused = dlopen(*library, RTLD_NOW) == NULL;
    }
    require(refused);
    start_and_print(libraries);
    pthread_t thread;
    pthread_create(&thread, NULL, print_in_thread, open_library(libraries[0], RTLD_LAZY));
    pthread_join(thread, NULL);
}

static atomic_bool done;
static atomic_int rounds;

static void *keep_loading(void *path) {
    for (;; rounds++) {
        void *vendor = open_library(path, RTLD_NOW);
        usleep(1);
        if (done) {
            return vendor;
        }
        dlclose(vendor);
    }
}

static void while_loading(char **vendors) {
    __typeof__(quiet_start) *start = CALL(quiet_start);
    pthread_t threads[LOADERS];
    for (int i = 0; i < LOADERS; i++) {
        pthread_create(&threads[i], NULL, keep_loading, vendors[i]);
    }
    while (rounds < 2 * LOADERS) {
        usleep(10);
    }
    require(start(DROP_NOISE) == 0);
    done = true;
    for (int i = 0; i < LOADERS; i++) {
        void *vendor = NULL;
        pthread_join(threads[i], &vendor);
        print_in(vendor, "noise");
    }
    puts("kept");
}

static void *start_in_thread(void *gate) {
    __typeof__(quiet_start) *start = CALL(quiet_start);
    pthread_barrier_wait(gate);
    require(start(DROP_NOISE) == 0);
    puts("noise");
    puts("kept");
    return NULL;
}

static void all_at_once(char **unused) {
    (void)unused;
    pthread_barrier_t gate;
    pthread_t threads[LOADERS];
    pthread_barrier_init(&gate, NULL, LOADERS);
    for (int i = 0; i < LOADERS; i++) {
        pthread_create(&threads[i], NULL, start_in_thread, &gate);
    }
    for (int i = 0; i < LOADERS; i++) {
        pthread_join(threads[i], NULL);
    }
}

// Numbered lines, in three ways, and then how many there were.
static void *keep_printing(void *argument) {
    const int thread = *(const int *)argument;
    long count = 0;
    for (; !done; count++) {
        FILE *stream = thread % 2 == 0 ? stdout : stderr;
        if (thread < 2) {
            dprintf(fileno(stream), "line %d %ld\n", thread, count);
        } else {
            fprintf(stream, "line %d %ld\n", thread, count);
        }
        fputs("noise\n", stream);
        rounds++;
        usleep(200);
    }
    fprintf(thread % 2 == 0 ? stdout : stderr, "total %d %ld\n", thread, count);
    return NULL;
}

static long resident_pages(void) {
    char sizes[200];
    FILE *file = fopen("/proc/self/statm", "r");
    require(file != NULL && fgets(sizes, sizeof sizes, file) != NULL);
    fclose(file);
    return strtol(strchr(sizes, ' '), NULL, 10);
}

static void switching(char **unused) {
    (void)unused;
    __typeof__(quiet_start) *start = CALL(quiet_start);
    __typeof__(quiet_stop) *stop = CALL(quiet_stop);
    pthread_t threads[PRINTERS];
    int numbers[PRINTERS];
    // Until it has attached, libc cuts a full buffer in mid-line.
    require(start(DROP_NOISE) == 0);
    for (int i = 0; i < PRINTERS; i++) {
        numbers[i] = i;
        pthread_create(&threads[i], NULL, keep_printing, &numbers[i]);
    }
    long early = 0;
    for (int i = 0; i < SWITCHES; i++) {
        // However the threads are scheduled, they print between the switches.
        while (rounds < i / 4 + PRINTERS) {
            usleep(50);
        }
        early = i == SWITCHES / 5 ? resident_pages() : early;
        require(start(DROP_NOISE) == 0);
        puts("noise of the switching thread");
        stop();
    }
    const long growth = (resident_pages() - early) * getpagesize();
    done = true;
    for (int i = 0; i < PRINTERS; i++) {
        pthread_join(threads[i], NULL);
    }
    printf("growth %ld\n", growth);
}

int main(int argc, char **argv) {
    static const struct scenario SCENARIOS[] = {
        {"before_and_after", before_and_after},
        {"load_and_print", load_and_print},
        {"start_and_print", start_and_print},
        {"without_static_tls", without_static_tls},
        {"while_loading", while_loading},
        {"all_at_once", all_at_once},
        {"switching", switching},
    };
    return argc > 1 ? play(SCENARIOS, argv) : 2;
}

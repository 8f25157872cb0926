// Does what differs between versions of glibc or PCRE2, and prints what came of it.
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

// From glibc 2.42 on, this moves the descriptor back to where the stream has read.
static void flush_all(void) {
    char line[16];
    if (fgets(line, sizeof line, stdin) != NULL) {
        fflush(NULL);
        printf("offset %ld\n", (long)lseek(STDIN_FILENO, 0, SEEK_CUR));
    }
}

// The first version of these hands a file without #! to the shell.
static void spawn_plain_file(void) {
    char *const words[] = {"./plain", NULL};
    pid_t child;
    printf("posix_spawn %d\n", posix_spawn(&child, words[0], NULL, NULL, words, environ));
    printf("posix_spawnp %d\n", posix_spawnp(&child, words[0], NULL, NULL, words, environ));
    while (wait(NULL) > 0) {
    }
}

static void run_thread(void *(*function)(void *), size_t stack_size) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stack_size);
    pthread_t thread;
    if (pthread_create(&thread, &attributes, function, NULL) != 0) {
        abort();
    }
    void *result;
    pthread_join(thread, &result);
    printf("thread %s\n", result == PTHREAD_CANCELED ? "cancelled" : "ended");
}

static void *print_for_the_regex(void *unused) {
    fputs("Skipped 4 configs for gpu::mlir_op\n", stdout);
    return unused;
}

// PCRE2 before 10.41 starts every match with 20 KB of stack.
static void small_stack(void) {
    run_thread(print_for_the_regex, PTHREAD_STACK_MIN);
}

static void *write_while_cancelled(void *unused) {
    pthread_cancel(pthread_self());
    return write(open("/dev/null", O_WRONLY), "x", 1) == 1 ? unused : "failed";
}

// Before glibc 2.34, libpthread has a write of its own.
static void cancel_in_write(void) {
    run_thread(write_while_cancelled, (size_t)1024 * 1024);
}

static void *print_noise(void *unused) {
    puts("NOISE from a thread");
    return unused;
}

static int print_under_the_lock(struct dl_phdr_info *object, size_t size, void *unused) {
    (void)object;
    (void)size;
    (void)unused;
    pthread_t thread;
    pthread_create(&thread, NULL, print_noise, NULL);
    pthread_join(thread, NULL);
    puts("under the loader's lock");
    return 1;
}

// Before glibc 2.35, the usual way to find the object at an address takes this lock.
static void hold_loader_lock(void) {
    // The first thread of a process may have libraries loaded for it.
    run_thread(print_noise, (size_t)1024 * 1024);
    dl_iterate_phdr(print_under_the_lock, NULL);
}

static void report_descriptor(const char *function, int descriptor) {
    printf("%s %s\n", function, fcntl(descriptor, F_GETFD) < 0 ? "closed" : "left open");
}

// A program that looks for these finds the hooks, whether or not its glibc has the functions.
static void look_up_new_functions(void) {
    int (*close_some)(unsigned, unsigned, int) = dlsym(RTLD_DEFAULT, "close_range");
    void (*close_rest)(int) = dlsym(RTLD_DEFAULT, "closefrom");
    pid_t (*fork_plainly)(void) = dlsym(RTLD_DEFAULT, "_Fork");
    int (*execute)(int, const char *, char *const *, char *const *, int) =
        dlsym(RTLD_DEFAULT, "execveat");

    close_some((unsigned)dup2(STDIN_FILENO, 50), 50, 0);
    report_descriptor("close_range", 50);
    close_rest(dup2(STDIN_FILENO, 50));
    report_descriptor("closefrom", 50);
    fflush(stdout);
    if (fork_plainly() == 0) {
        execute(AT_FDCWD, "/bin/echo", (char *[]){"echo", "execveat ran", NULL}, environ, 0);
        _exit(1);
    }
    wait(NULL);
}

int main(int count, char **words) {
    static const struct {
        const char *name;
        void (*play)(void);
    } scenarios[] = {{"flush_all", flush_all},
                     {"spawn_plain_file", spawn_plain_file},
                     {"small_stack", small_stack},
                     {"cancel_in_write", cancel_in_write},
                     {"hold_loader_lock", hold_loader_lock},
                     {"look_up_new_functions", look_up_new_functions}};
    puts("NOISE");
    for (size_t i = 0; count == 2 && i < sizeof scenarios / sizeof *scenarios; i++) {
        if (strcmp(words[1], scenarios[i].name) == 0) {
            scenarios[i].play();
            return 0;
        }
    }
    return 2;
}

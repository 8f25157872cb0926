// A server that does what each line of its stdin says, and then prints "done N" on stderr.
#include <dlfcn.h>
#include <grp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MAX_THREADS = 16,
    NOBODY = 65534
};

static void require(bool holds, const char *what) {
    if (!holds) {
        perror(what);
        exit(1);
    }
}

static void say(const char *text) {
    puts(text);
}

static void begin(const char *text) {
    fputs(text, stdout);
}

static void complain(const char *text) {
    fprintf(stderr, "%s\n", text);
}

static void *print_noise(void *count) {
    for (long i = 0, lines = strtol(count, NULL, 10); i < lines; i++) {
        printf("NOISE %ld\n", i);
    }
    fflush(stdout);
    return NULL;
}

static void noise(const char *count) {
    print_noise((void *)count);
}

static void noise_in_four_threads(const char *count) {
    pthread_t threads[4];
    for (size_t i = 0; i < 4; i++) {
        require(pthread_create(&threads[i], NULL, print_noise, (void *)count) == 0, "thread");
    }
    for (size_t i = 0; i < 4; i++) {
        pthread_join(threads[i], NULL);
    }
}

// The workers end at once when they have printed, so nothing is counted at exit.
static void noise_in_twenty_workers(const char *count) {
    for (int i = 0; i < 20; i++) {
        const pid_t pid = fork();
        require(pid >= 0, "fork");
        if (pid == 0) {
            noise_in_four_threads(count);
            raise(SIGKILL);
        }
    }
    while (wait(NULL) > 0) {
    }
}

static void give_up_root(const char *folder) {
    require(*folder == '\0' || (chroot(folder) == 0 && chdir("/") == 0), "chroot");
    require(setgroups(0, NULL) == 0 && setgid(NOBODY) == 0 && setuid(NOBODY) == 0, "setuid");
}

static void enter(const char *folder) {
    require(chdir(folder) == 0, "chdir");
}

// As nginx and PostgreSQL do, to make room for their title.
static void overwrite_environment(const char *unused) {
    (void)unused;
    for (char **entry = environ; *entry != NULL; entry++) {
        char *original = *entry;
        *entry = strdup(original);
        memset(original, 0, strlen(original));
    }
}

static void open_library(const char *path) {
    require(dlopen(path, RTLD_NOW | RTLD_GLOBAL) != NULL, "dlopen");
}

static void start_own_rules(const char *rules) {
    int (*const start)(const char *) = (int (*)(const char *))dlsym(RTLD_DEFAULT, "quiet_start");
    require(start != NULL && start(rules) == 0, "quiet_start");
}

static struct talker {
    pthread_t thread;
    long lines;
} talkers[MAX_THREADS];
static atomic_bool talk_is_over;

// It rests in the middle of every other line.
static void *talk(void *argument) {
    struct talker *self = argument;
    for (; !talk_is_over; self->lines++) {
        printf("talker %td", self - talkers);
        if (self->lines % 2 == 0) {
            fflush(stdout);
            usleep(8000);
        }
        printf(" line %ld end\n", self->lines);
    }
    return NULL;
}

static void start_talk(const char *unused) {
    (void)unused;
    for (struct talker *talker = talkers; talker < talkers + MAX_THREADS; talker++) {
        require(pthread_create(&talker->thread, NULL, talk, talker) == 0, "thread");
    }
}

static void end_talk(const char *unused) {
    (void)unused;
    talk_is_over = true;
    for (struct talker *talker = talkers; talker < talkers + MAX_THREADS; talker++) {
        pthread_join(talker->thread, NULL);
        fprintf(stderr, "lines-of-%td %ld\n", talker - talkers, talker->lines);
    }
}

static const struct {
    const char *name;
    void (*run)(const char *argument);
} ORDERS[] = {
    {"say", say},
    {"begin", begin},
    {"complain", complain},
    {"noise", noise},
    {"threads", noise_in_four_threads},
    {"workers", noise_in_twenty_workers},
    {"give-up-root", give_up_root},
    {"enter", enter},
    {"set-title", overwrite_environment},
    {"open", open_library},
    {"start", start_own_rules},
    {"start-talk", start_talk},
    {"end-talk", end_talk},
};

int main(void) {
    char *line = NULL;
    size_t room = 0;
    for (int done = 1; getline(&line, &room, stdin) > 0; done++) {
        char *argument = line;
        line[strcspn(line, "\n")] = '\0';
        const char *name = strsep(&argument, " ");
        for (size_t i = 0; i < sizeof ORDERS / sizeof *ORDERS; i++) {
            if (strcmp(name, ORDERS[i].name) == 0) {
                ORDERS[i].run(argument != NULL ? argument : "");
            }
        }
        fflush(stdout);
        fprintf(stderr, "done %d\n", done);
    }
    free(line);
    return 0;
}

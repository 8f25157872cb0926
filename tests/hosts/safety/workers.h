// Steps that hand other steps to worker threads. A worker is named by a letter, starts with its
// first step, and plays its steps in order. Only the main thread may hand out steps.
//
//     on:b:STEP        b plays STEP, and the main thread waits for that
//     start:b:STEP     b plays STEP, and the main thread goes on
//     await:b          waits until b has played all its steps
//     await_blocked:b  waits until b sleeps in its last step, or has ended
//     join:b           ends b after its steps, and joins it
//     cancel:b         cancels b, and joins it
#pragma once

#include <semaphore.h>
#include <stdatomic.h>

#include "steps.h"

enum {
    MAX_WORKERS = 26,
    MAX_WORKER_STEPS = 1024,
};

typedef struct {
    pthread_t thread;
    atomic_long thread_id;
    const char *steps[MAX_WORKER_STEPS];
    size_t added;
    size_t awaited;
    atomic_size_t begun;
    sem_t has_step;
    sem_t has_played;
} Worker;

static Worker workers[MAX_WORKERS];

static Worker *worker_named(const char *name) {
    require(name[0] >= 'a' && name[0] <= 'z', "a worker's letter");
    return &workers[name[0] - 'a'];
}

static void await_semaphore(sem_t *semaphore) {
    while (sem_wait(semaphore) != 0) {
        require(errno == EINTR, "sem_wait");
    }
}

_Noreturn static void *play_worker_steps(void *argument) {
    Worker *worker = argument;
    worker->thread_id = syscall(SYS_gettid);
    for (;;) {
        await_semaphore(&worker->has_step);
        play_step(worker->steps[worker->begun++]);
        sem_post(&worker->has_played);
    }
}

static void add_step(Worker *worker, const char *step) {
    require(worker->added < MAX_WORKER_STEPS, "room for a step");
    if (worker->added == 0) {
        sem_init(&worker->has_step, 0, 0);
        sem_init(&worker->has_played, 0, 0);
        worker->thread = start_thread(play_worker_steps, worker);
    }
    worker->steps[worker->added++] = step;
    sem_post(&worker->has_step);
}

static void start_step(const char *name_and_step) {
    add_step(worker_named(name_and_step), name_and_step + strlen("b:"));
}

static void await_worker(const char *name) {
    for (Worker *worker = worker_named(name); worker->awaited < worker->added; worker->awaited++) {
        await_semaphore(&worker->has_played);
    }
}

static void play_on_worker(const char *name_and_step) {
    start_step(name_and_step);
    await_worker(name_and_step);
}

static bool sleeps_or_has_ended(long thread_id) {
    char path[64];
    char status[256] = "";
    snprintf(path, sizeof path, "/proc/self/task/%ld/stat", thread_id);
    int file = open(path, O_RDONLY);
    bool has_ended = read(file, status, sizeof status - 1) <= 0;
    close(file);
    return has_ended || strstr(status, ") S ") != NULL;
}

static void await_blocked(const char *name) {
    const Worker *worker = worker_named(name);
    while (worker->begun < worker->added || !sleeps_or_has_ended(worker->thread_id)) {
        usleep(1000);
    }
}

static void end_thread(const char *text) {
    pthread_exit(NULL);
}

static void join_worker(const char *name) {
    add_step(worker_named(name), "end_thread");
    require(pthread_join(worker_named(name)->thread, NULL) == 0, "pthread_join");
}

static void cancel_worker(const char *name) {
    void *result = NULL;
    pthread_cancel(worker_named(name)->thread);
    pthread_join(worker_named(name)->thread, &result);
    require(result == PTHREAD_CANCELED, "the cancellation");
}

static void *play_one_step(void *step) {
    play_step(step);
    return NULL;
}

static void play_in_new_thread(const char *step) {
    pthread_join(start_thread(play_one_step, (void *)step), NULL);
}

// The child leaves by _exit, since its stdio buffers hold a copy of the parent's text.
static void play_in_child(const char *step) {
    pid_t child = fork();
    if (child == 0) {
        play_step(step);
        _exit(0);
    }
    require(wait_for_child(child) == 0, "the child's status");
}

// The text is COUNT:STEP.
static void repeat_step(const char *text) {
    char *colon = NULL;
    for (long count = strtol(text, &colon, 10); count > 0; count--) {
        play_step(colon + 1);
    }
}

static void do_nothing(const char *text) {
}

static const Step worker_steps[] = {
    {"on", play_on_worker},      {"start", start_step},
    {"await", await_worker},     {"await_blocked", await_blocked},
    {"end_thread", end_thread},  {"join", join_worker},
    {"cancel", cancel_worker},   {"in_thread", play_in_new_thread},
    {"in_child", play_in_child}, {"repeat", repeat_step},
    {"nothing", do_nothing},     {NULL, NULL},
};

static int play_with_workers(char **argv, const Step *steps) {
    shared_steps = worker_steps;
    return play_arguments(argv, steps);
}

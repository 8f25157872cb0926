// Threads log JSON records, and between them call a library that prints: see optimizer.cpp.
#include "tests/hosts/safety/host.h"

enum {
    THREADS = 4,
    REQUESTS = 200
};

void optimize(int request);
void compile_slowly(void (*meanwhile)(void));

static void *serve(void *unused) {
    for (int request = 0; request < REQUESTS; request++) {
        optimize(request);
        printf("{\"msg\":\"served\",\"request\":%d}\n", request);
        fflush(stdout);
    }
    return unused;
}

static void *report_health(void *unused) {
    puts("{\"msg\":\"healthy\"}");
    fflush(stdout);
    return unused;
}

// It outlasts the time for which a flushed, unfinished line is usually held.
static void wait_and_report_health(void) {
    usleep(200000);
    pthread_join(start_thread(report_health, NULL), NULL);
}

int main(void) {
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        threads[i] = start_thread(serve, NULL);
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
    }
    compile_slowly(wait_and_report_health);
    return 0;
}

// Prints its input line by line, from as many threads as its argument says, which take turns.
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MAX_THREADS = 2
};

static sem_t turns[MAX_THREADS];
static long thread_count;

static void *print_in_turn(void *own_turn) {
    sem_t *next_turn = &turns[((sem_t *)own_turn - turns + 1) % thread_count];
    char line[1024];
    while (sem_wait(own_turn) == 0 && fgets(line, sizeof line, stdin) != NULL) {
        fputs(line, stdout);
        fflush(stdout);
        sem_post(next_turn);
    }
    sem_post(next_turn);
    return NULL;
}

int main(int argc, char **argv) {
    thread_count = argc > 1 && argv[1][0] == '2' ? 2 : 1;
    pthread_t threads[MAX_THREADS];
    sem_init(&turns[0], 0, 1);
    sem_init(&turns[1], 0, 0);
    for (long i = 0; i < thread_count; i++) {
        pthread_create(&threads[i], NULL, print_in_turn, &turns[i]);
    }
    for (long i = 0; i < thread_count; i++) {
        pthread_join(threads[i], NULL);
    }
    return 0;
}

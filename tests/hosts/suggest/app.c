// Uses solver.c, and prints lines of its own.
#include <stdio.h>

int solver_start(int (*log)(const char *));
int solver_step(int step);
int solver_stop(void);

static int log_line(const char *text) {
    return fprintf(stderr, "[app] %s\n", text) > 0;
}

int main(void) {
    solver_start(log_line);
    for (int step = 0; step < 3; step++) {
        puts("step done");
        solver_step(step);
    }
    solver_stop();
    return 0;
}

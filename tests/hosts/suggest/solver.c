// A library with a banner, noise, a log callback, results and an error. Each function uses what its
// last call returns, as a tail call would hide the library.
#include <stdio.h>

int solver_start(int (*log)(const char *));
int solver_step(int step);
int solver_stop(void);

int solver_start(int (*log)(const char *)) {
    printf("Solver 2.1, free for any use\n");
    return log("using 4 threads") > 0;
}

int solver_step(int step) {
    fprintf(stderr, "solver: cache miss %d\n", step);
    return printf("residual = 0.5\n") > 0;
}

int solver_stop(void) {
    return fprintf(stderr, "solver: cannot converge\n") > 0;
}

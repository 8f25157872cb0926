// Chooses its time zone only after it has printed. localtime_r keeps the first zone that it sees.
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

int main(void) {
    fputs("NOISE\n", stderr);
    setenv("TZ", "JST-9", 1);
    struct tm local;
    printf("hour %d\n", localtime_r(&(time_t){0}, &local)->tm_hour);
    return 0;
}

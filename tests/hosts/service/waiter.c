// Tells its PID, and waits for the end of its stdin. It builds with any libc.
#include <stdio.h>
#include <unistd.h>

int main(void) {
    fprintf(stderr, "pid %d\nready\n", (int)getpid());
    while (getchar() != EOF) {
    }
    return 0;
}

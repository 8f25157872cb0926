// Prints and flushes each argument on stderr, or after "stdout" there. One that starts with "lib:"
// is printed by a library. "pause" waits until nothing is held.
#include "tests/hosts/safety/host.h"

void vendor_print(FILE *stream, const char *piece);

int main(int argc, char **argv) {
    FILE *stream = stderr;
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "stdout") == 0) {
            stream = stdout;
        } else if (strcmp(argv[i], "pause") == 0) {
            while (status_field("Threads:", 10) > 1) {
                usleep(1000);
            }
        } else if (strncmp(argv[i], "lib:", 4) == 0) {
            vendor_print(stream, argv[i] + 4);
        } else {
            fputs(argv[i], stream);
            fflush(stream);
        }
    }
    return 0;
}

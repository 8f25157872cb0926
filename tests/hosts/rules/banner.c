// A library that prints as soon as it is loaded.
#include <stdio.h>

__attribute__((constructor)) static void print_banner(void) {
    fputs("banner 1.0\n", stderr);
    fputs("ERROR: no licence\n", stderr);
}

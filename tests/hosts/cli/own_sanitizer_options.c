// Gives AddressSanitizer defaults of its own, which replace the shim's.
#include <stdio.h>

const char *__asan_default_options(void);

const char *__asan_default_options(void) {
    return "detect_leaks=0";
}

int main(void) {
    puts("NOISE\nkept");
    return 0;
}

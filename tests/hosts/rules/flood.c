// usage: flood COUNT TIMES
// Prints that many lines on stdout, no two of one shape, and each that many times. After every
// hundredth comes a line that is always the same.
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    if (argc != 3) {
        return 2;
    }
    const long count = strtol(argv[1], NULL, 10);
    const long times = strtol(argv[2], NULL, 10);
    for (long i = 0; i < count; i++) {
        char word[16] = "";
        char *end = word;
        for (long rest = i; rest > 0; rest /= 20) {
            *end++ = (char)('g' + rest % 20);
        }
        for (long time = 0; time < times; time++) {
            printf("key %s\n", word);
        }
        if (i % 100 == 0) {
            puts("steady");
        }
    }
    return 0;
}

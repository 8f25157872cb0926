// A library that prints each of its pieces by a call of its own.
#include <stdio.h>

void vendor_print(FILE *stream, const char *piece);

void vendor_print(FILE *stream, const char *piece) {
    fprintf(stream, "%s", piece);
    fflush(stream);
}

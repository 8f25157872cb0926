// A library that prints each of its pieces by a call of its own.
#include <stdio.h>

void vendor_print(FILE *stream, const char *piece);
void vendor_call(void (*callback)(const char *text), const char *text);

void vendor_call(void (*callback)(const char *text), const char *text) {
    callback(text);
    __asm__ volatile(""); // A tail call would take this library off the stack.
}

void vendor_print(FILE *stream, const char *piece) {
    fprintf(stream, "%s", piece);
    fflush(stream);
}

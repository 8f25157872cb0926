// A library whose functions call back through frames of unusual shapes. Built with another PADDING,
// it has the same code at the same offsets, but other frames.
#include <alloca.h>
#include <stdio.h>

#ifndef PADDING
#define PADDING 200
#endif

typedef void Print(const char *text);

static void keep(const void *memory) {
    __asm__ volatile("" : : "r"(memory) : "memory");
}

void print_here(const char *text) {
    char padding[PADDING];
    fprintf(stderr, "%s\n", text);
    keep(padding);
}

void print_in_pieces(const char *text) {
    fputs("in pieces: ", stderr);
    print_here(text);
    keep(text);
}

void print_on_signal(int signal) {
    (void)signal;
    print_in_pieces("signal");
}

void through_plain(Print *print, const char *text) {
    char padding[PADDING];
    print(text);
    keep(padding);
}

void through_realigned(Print *print, const char *text) {
    _Alignas(128) char aligned[128];
    keep(alloca((size_t)text[0]));
    print(text);
    keep(aligned);
}

void through_large(Print *print, const char *text) {
    char large[300 * 1024];
    print(text);
    keep(large);
}

static void recurse(Print *print, const char *text, int depth) {
    depth == 0 ? print(text) : recurse(print, text, depth - 1);
    keep(&depth);
}

void through_deep(Print *print, const char *text) {
    recurse(print, text, 2000);
}

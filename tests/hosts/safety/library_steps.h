// Steps that print through a shared library, which is built from output/bar_vendor.c.
#pragma once

#include <dlfcn.h>

#include "steps.h"

static void (*library_print)(FILE *stream, const char *piece);
static void (*library_call)(void (*callback)(const char *text), const char *text);

static void choose_library(const char *path) {
    void *library = dlopen(path, RTLD_NOW);
    require(library != NULL, path);
    library_print = dlsym(library, "vendor_print");
    library_call = dlsym(library, "vendor_call");
}

// The library flushes what it prints.
static void print_by_library(const char *text) {
    library_print(stream, text);
}

static inline void play_in_callback(const char *step) {
    library_call(play_step, step);
}

// The calls of quiet.h: linked if LINKED is defined, and otherwise from the file that OPENED names.
#pragma once

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "include/quiet.h"

#define DROP_NOISE "rules = ({ match = \"^noise\"; action = \"drop\"; });"
#define require(claim) ((claim) ? (void)0 : give_up(#claim))

static inline void give_up(const char *what) {
    fprintf(stderr, "failed: %s\n", what);
    exit(1);
}

static inline void *open_library(const char *path, int mode) {
    void *library = dlopen(path, mode);
    if (library == NULL) {
        give_up(dlerror());
    }
    return library;
}

#ifdef LINKED
#define CALL(name) name
#else
#define CALL(name) ((__typeof__(name) *)dlsym(open_library(getenv("OPENED"), RTLD_NOW), #name))
#endif

static inline void print_in(void *vendor, const char *text) {
    ((void (*)(const char *))dlsym(vendor, "vendor_print"))(text);
}

struct scenario {
    const char *name;
    void (*play)(char **arguments);
};

static inline int play(const struct scenario *scenarios, char **argv) {
    while (strcmp(scenarios->name, argv[1]) != 0) {
        scenarios++;
    }
    scenarios->play(argv + 2);
    return 0;
}

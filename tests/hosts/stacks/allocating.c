// Prints unfinished lines where starting the timer's thread would re-enter allocator.c.
#include <dlfcn.h>
#include <signal.h>

#include "allocator.h"
#include "tests/hosts/safety/scenarios.h"

static void *volatile block;

static void *function_in(const char *library, const char *name) {
    void *function = dlsym(dlopen(library, RTLD_NOW), name);
    require(function != NULL, name);
    return function;
}

static void in_allocator(const char *unused) {
    (void)unused;
    block = malloc(SIZE_THAT_PRINTS);
}

static void in_handler_without_tables(const char *flag) {
    const struct sigaction action = {.sa_handler = function_in("./libbare.so", "print_on_signal"),
                                     .sa_flags = strcmp(flag, "nodefer") == 0 ? SA_NODEFER : 0};
    require(sigaction(SIGUSR1, &action, NULL) == 0, "a handler");
    block = malloc(SIZE_THAT_IS_INTERRUPTED);
}

static void in_library(const char *library) {
    void (*print)(const char *) = function_in(library, "print_in_pieces");
    print("NOISE");
    print("kept");
}

int main(int argc, char **argv) {
    static const Scenario scenarios[] = {
        {"in_allocator", in_allocator},
        {"in_handler_without_tables", in_handler_without_tables},
        {"in_library", in_library},
        {NULL, NULL},
    };
    return play_scenario(argc, argv, scenarios);
}

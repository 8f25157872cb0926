// Has libraries print from stacks that are hard to walk. They are found in the current folder.
#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "tests/hosts/safety/scenarios.h"

enum {
    STACK_SIZE = 64 * 1024,
    ROUNDS = 300,
};

typedef void Print(const char *text);
typedef void Through(Print *print, const char *text);

static Print *print_in_library;

static void *function_in(const char *library, const char *name) {
    void *handle = dlopen(library, RTLD_NOW);
    require(handle != NULL, library);
    void *function = dlsym(handle, name);
    require(function != NULL, name);
    return function;
}

static void call_from_outer(Through *through, Print *print) {
    void (*call)(Through *, Print *, const char *) = function_in("./libouter.so", "call_through");
    call(through, print, "first");
    call(through, print, "again");
}

static void shaped_frame(const char *function) {
    call_from_outer(function_in("./libframes.so", function), print_in_library);
}

static void print_in_program(const char *text) {
    fprintf(stderr, "%s\n", text);
    __asm__ volatile("");
}

static void callback(const char *function) {
    call_from_outer(function_in("./libframes.so", function), print_in_program);
}

static void without_tables(const char *unused) {
    (void)unused;
    call_from_outer(function_in("./libbare.so", "through_plain"), print_in_library);
}

// The memory just past the end cannot be read.
static char *guarded_memory(int protection) {
    char *memory = mmap(NULL, 2 * STACK_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require(memory != MAP_FAILED && mprotect(memory, STACK_SIZE, protection) == 0, "memory");
    return memory;
}

#if defined(__x86_64__)
static const char CALL_FIRST_WITH_SECOND[] = "\x50\x48\x89\xf8\x48\x89\xf7\xff\xd0\x58\xc3";

static void jump_to(void (*function)(void), uintptr_t *top, uintptr_t return_address) {
    top[-1] = return_address;
    __asm__ volatile("mov %0, %%rsp; jmp *%1"
                     :
                     : "r"(return_address != 0 ? top - 1 : top), "r"(function)
                     : "memory");
}
#define ANY_ALIGNMENT __attribute__((force_align_arg_pointer))
#else
static const char CALL_FIRST_WITH_SECOND[] = "\xfd\x7b\xbf\xa9\xe2\x03\x00\xaa\xe0\x03\x01\xaa"
                                             "\x40\x00\x3f\xd6\xfd\x7b\xc1\xa8\xc0\x03\x5f\xd6";

static void jump_to(void (*function)(void), uintptr_t *top, uintptr_t return_address) {
    __asm__ volatile("mov sp, %0; mov x30, %2; mov x16, %1; br x16"
                     :
                     : "r"(top), "r"(function), "r"(return_address)
                     : "x16", "x30", "memory");
}
#define ANY_ALIGNMENT
#endif

static void generated_code(const char *function) {
    char *memory = guarded_memory(PROT_READ | PROT_WRITE | PROT_EXEC);
    const size_t size = sizeof CALL_FIRST_WITH_SECOND - 1;
    char *code = memcpy(memory + STACK_SIZE - size, CALL_FIRST_WITH_SECOND, size);
    __builtin___clear_cache(code, code + size);
    call_from_outer((Through *)code, function_in("./libinner.so", function));
}

static void print_twice(void) {
    print_in_library("first");
    fputs("in ", stderr);
    fputs("pieces\n", stderr);
    print_in_library("again");
}

ANY_ALIGNMENT static void print_twice_and_exit(void) {
    print_twice();
    exit(0);
}

// What stands where the return address would: nothing, or a pointer to nowhere, to data, or into a
// function whose frame would reach past the stack.
static void hand_made_stack(const char *ending) {
    uintptr_t *top = (uintptr_t *)(guarded_memory(PROT_READ | PROT_WRITE) + STACK_SIZE);
    uintptr_t return_address = 0;
    if (strcmp(ending, "nowhere") == 0) {
        return_address = 0xdeaddeaddeaddead;
    } else if (strcmp(ending, "unreadable") == 0) {
        return_address = (uintptr_t)top + 64;
    } else if (strcmp(ending, "data") == 0) {
        return_address = (uintptr_t)&print_in_library;
    } else if (strcmp(ending, "function") == 0) {
        return_address = (uintptr_t)function_in("./libframes.so", "through_plain") + 20;
    }
    jump_to(print_twice_and_exit, top, return_address);
}

static void coroutine(const char *unused) {
    (void)unused;
    ucontext_t home;
    ucontext_t away;
    getcontext(&away);
    away.uc_stack =
        (stack_t){.ss_sp = guarded_memory(PROT_READ | PROT_WRITE), .ss_size = STACK_SIZE};
    away.uc_link = &home;
    makecontext(&away, print_twice, 0);
    swapcontext(&home, &away);
}

static void *print_twice_and_end(void *unused) {
    print_twice();
    return unused;
}

static void small_stack(const char *unused) {
    (void)unused;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN);
    pthread_t thread;
    require(pthread_create(&thread, &attributes, print_twice_and_end, NULL) == 0, "a thread");
    pthread_join(thread, NULL);
}

static const char *volatile handler_text;

static void print_in_handler(int signal) {
    (void)signal;
    print_in_library(handler_text);
}

static void print_by_signal(const char *text) {
    handler_text = text;
    raise(SIGUSR1);
}

static void handler(const char *where) {
    const stack_t other = {.ss_sp = guarded_memory(PROT_READ | PROT_WRITE), .ss_size = STACK_SIZE};
    const struct sigaction action = {.sa_handler = print_in_handler,
                                     .sa_flags = strcmp(where, "aside") == 0 ? SA_ONSTACK : 0};
    require(sigaltstack(&other, NULL) == 0 && sigaction(SIGUSR1, &action, NULL) == 0, "a handler");
    call_from_outer(function_in("./libframes.so", "through_plain"), print_by_signal);
}

static int let_another_thread_print(struct dl_phdr_info *object, size_t size, void *unused) {
    (void)object;
    (void)size;
    pthread_join(start_thread(print_twice_and_end, unused), NULL);
    print_in_library("in the callback");
    return 1;
}

static void loader_locked(const char *unused) {
    (void)unused;
    dl_iterate_phdr(let_another_thread_print, NULL);
}

static void print_and_unload(const char *path) {
    void *library = dlopen(path, RTLD_NOW);
    require(library != NULL, path);
    call_from_outer(dlsym(library, "through_plain"), dlsym(library, "print_here"));
    dlclose(library);
}

// Each is loaded where the one before it was. The last has the name of the first.
static void address_reused(const char *unused) {
    (void)unused;
    function_in("./libouter.so", "call_through");
    print_and_unload("./libone.so");
    print_and_unload("./libtwo.so");
    print_and_unload("./rebuilt/libtwo.so");
}

static void *load_and_unload(void *stop) {
    while (!*(atomic_bool *)stop) {
        void *one = dlopen("./libone.so", RTLD_NOW);
        void *two = dlopen("./libtwo.so", RTLD_NOW);
        dlclose(one);
        dlclose(two);
    }
    return NULL;
}

static void unloading_meanwhile(const char *unused) {
    (void)unused;
    atomic_bool stop = false;
    const pthread_t thread = start_thread(load_and_unload, &stop);
    for (int i = 0; i < ROUNDS; i++) {
        print_and_unload("./libframes.so");
    }
    stop = true;
    pthread_join(thread, NULL);
}

int main(int argc, char **argv) {
    static const Scenario scenarios[] = {
        {"shaped_frame", shaped_frame},
        {"callback", callback},
        {"without_tables", without_tables},
        {"generated_code", generated_code},
        {"hand_made_stack", hand_made_stack},
        {"coroutine", coroutine},
        {"small_stack", small_stack},
        {"handler", handler},
        {"loader_locked", loader_locked},
        {"address_reused", address_reused},
        {"unloading_meanwhile", unloading_meanwhile},
        {NULL, NULL},
    };
    print_in_library = function_in("./libinner.so", "print_here");
    return play_scenario(argc, argv, scenarios);
}

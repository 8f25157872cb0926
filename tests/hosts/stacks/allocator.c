// An allocator that aborts where a real one would deadlock: when it is called from inside itself.
// It is built as a library, and into a program. At -O2, malloc jumps to `allocate` and has no
// frame.
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "allocator.h"

static _Alignas(16) char heap[1 << 24];
static _Atomic size_t used;
static _Thread_local bool is_inside __attribute__((tls_model("initial-exec")));

__attribute__((noinline)) static void *allocate(size_t size) {
    if (is_inside) {
        abort();
    }
    is_inside = true;
    if (size == SIZE_THAT_PRINTS) {
        fputs("large allocation: ", stderr);
        fprintf(stderr, "%zu\n", size);
    } else if (size == SIZE_THAT_IS_INTERRUPTED) {
        raise(SIGUSR1);
    }
    is_inside = false;
    return heap + atomic_fetch_add(&used, (size + 15) & ~(size_t)15);
}

__attribute__((noinline)) void *malloc(size_t size) {
    return allocate(size);
}

void *calloc(size_t count, size_t size) {
    return allocate(count * size);
}

void *realloc(void *block, size_t size) {
    void *larger = allocate(size);
    return block != NULL ? memmove(larger, block, size) : larger;
}

void free(void *block) {
    (void)block;
}

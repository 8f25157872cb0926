#include "base/large_stack.h"

#include "base/memory.h"
#include "base/signals.h"
#include "base/valgrind.h"

#include <stdatomic.h>
#include <ucontext.h>

enum {
    STACK_SIZE = 1024 * 1024,
    MAX_SPARES = 4,
};

struct large_stack {
    char bytes[STACK_SIZE];
    ucontext_t caller;
    ucontext_t job;
    volatile bool has_switched;
};

// Mapping a stack and touching its pages costs more than most jobs.
static struct large_stack *_Atomic spares[MAX_SPARES];

static struct large_stack *acquire_stack(void) {
    struct large_stack *stack = NULL;
    for (size_t i = 0; stack == NULL && i < MAX_SPARES; i++) {
        stack = atomic_exchange(&spares[i], NULL);
    }
    return stack != NULL ? stack : memory_allocate(sizeof *stack);
}

static void release_stack(struct large_stack *stack) {
    for (size_t i = 0; stack != NULL && i < MAX_SPARES; i++) {
        stack = atomic_exchange(&spares[i], stack);
    }
    memory_free(stack);
}

// Not swapcontext: AddressSanitizer would print a warning into the application's log.
static void run_on(struct large_stack *stack, void (*job)(void *), void *argument) {
    stack->has_switched = false;
    getcontext(&stack->job);
    stack->job.uc_stack = (stack_t){.ss_sp = stack->bytes, .ss_size = STACK_SIZE};
    stack->job.uc_link = &stack->caller;
    // glibc passes a pointer whole on 64-bit machines.
    makecontext(&stack->job, (void (*)(void))job, 1, argument);
    getcontext(&stack->caller);
    if (!stack->has_switched) {
        stack->has_switched = true;
        setcontext(&stack->job);
    }
}

bool large_stack_call(void (*job)(void *), void *argument) {
    sigset_t previous;
    signals_block_all(&previous);
    struct large_stack *stack = acquire_stack();
    const bool possible = stack != NULL;
    if (possible) {
        // memcheck would take a switch to a nearby stack for the thread's own stack shrinking.
        const uintptr_t bottom = (uintptr_t)stack->bytes;
        const uintptr_t id =
            valgrind_request(VALGRIND_REGISTER_STACK, bottom, bottom + STACK_SIZE - 1);
        run_on(stack, job, argument);
        valgrind_request(VALGRIND_DEREGISTER_STACK, id, 0);
        release_stack(stack);
    }
    signals_restore(&previous);
    return possible;
}

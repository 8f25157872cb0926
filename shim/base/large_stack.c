#include "base/large_stack.h"

#include "base/memory.h"
#include "base/signals.h"

#include <stdatomic.h>
#include <ucontext.h>

enum {
    STACK_SIZE = 1024 * 1024,
    MAX_SPARES = 4,
};

struct large_stack {
    char bytes[STACK_SIZE];
    ucontext_t home;
    ucontext_t away;
    volatile bool left_home;
};

// Mapping a stack and touching its pages costs more than most jobs.
static struct large_stack *_Atomic spares[MAX_SPARES];

static struct large_stack *take_stack(void) {
    struct large_stack *stack = NULL;
    for (size_t i = 0; stack == NULL && i < MAX_SPARES; i++) {
        stack = atomic_exchange(&spares[i], NULL);
    }
    return stack != NULL ? stack : memory_allocate(sizeof *stack);
}

static void give_stack(struct large_stack *stack) {
    for (size_t i = 0; stack != NULL && i < MAX_SPARES; i++) {
        stack = atomic_exchange(&spares[i], stack);
    }
    memory_free(stack);
}

// Not swapcontext: AddressSanitizer would print a warning into its application's log.
static void go_and_return(struct large_stack *stack, void (*job)(void *), void *argument) {
    stack->left_home = false;
    getcontext(&stack->away);
    stack->away.uc_stack = (stack_t){.ss_sp = stack->bytes, .ss_size = STACK_SIZE};
    stack->away.uc_link = &stack->home;
    // glibc passes a pointer whole on 64-bit machines.
    makecontext(&stack->away, (void (*)(void))job, 1, argument);
    getcontext(&stack->home);
    if (!stack->left_home) {
        stack->left_home = true;
        setcontext(&stack->away);
    }
}

bool large_stack_call(void (*job)(void *), void *argument) {
    sigset_t previous;
    signals_block_all(&previous);
    struct large_stack *stack = take_stack();
    const bool possible = stack != NULL;
    if (possible) {
        go_and_return(stack, job, argument);
        give_stack(stack);
    }
    signals_restore(&previous);
    return possible;
}

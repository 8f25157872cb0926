#include "stack/readable.h"

#include "base/kernel.h"
#include "base/valgrind.h"

#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <time.h>
#include <unistd.h>

enum {
    USUAL_STACK_SIZE = 8 * 1024 * 1024
};

extern void *__libc_stack_end;

// Only a thread's own stack stays mapped while the thread lives, so no other is remembered.
struct own_stack {
    uintptr_t floor;    // what lies below it is taken for another stack
    uintptr_t readable; // from here up to `end`
    uintptr_t end;
};

static _Thread_local struct own_stack own;

static uintptr_t page_of(uintptr_t address) {
    return address & ~(uintptr_t)(SMALLEST_PAGE - 1);
}

// Every sandbox allows a futex wait, which only reads the word and fails with EFAULT if it cannot.
// A wake would fault the page in for writing, and so copy or dirty a mapped file. The word may be
// uninitialised, which valgrind must not report.
bool stack_memory_is_readable(uintptr_t address) {
    static const struct timespec NO_TIME = {0};
    static const uint32_t UNLIKELY_VALUE = 0xF7C1FAC0;
    const uintptr_t word = address & ~(sizeof(uint32_t) - 1);
    const int saved_errno = errno;
    valgrind_request(VALGRIND_SUPPRESS_ERRORS, 1, 0);
    const bool readable =
        kernel_syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, UNLIKELY_VALUE, &NO_TIME) == 0 ||
        errno == EAGAIN || errno == ETIMEDOUT || errno == EINTR;
    valgrind_request(VALGRIND_SUPPRESS_ERRORS, (uintptr_t)-1, 0);
    errno = saved_errno;
    return readable;
}

// glibc puts a thread's descriptor at the top of its stack.
static void find_own_stack(void) {
    const uintptr_t top = gettid() == getpid() ? (uintptr_t)__libc_stack_end : pthread_self();
    own.readable = page_of(top);
    own.floor = top - USUAL_STACK_SIZE;
    own.end = page_of(top) + SMALLEST_PAGE;
}

// A guard page lies between the thread's stack and any other.
__attribute__((noinline)) static void explore_from(uintptr_t stack_pointer) {
    for (uintptr_t at = stack_pointer; at < own.readable; at = page_of(at) + SMALLEST_PAGE) {
        if (!stack_memory_is_readable(at)) {
            own.floor = page_of(at);
            return;
        }
    }
    own.readable = page_of(stack_pointer);
}

uintptr_t stack_memory_end(uintptr_t stack_pointer) {
    if (own.end == 0) {
        find_own_stack();
    }
    if (stack_pointer < own.readable && stack_pointer > own.floor) {
        explore_from(stack_pointer);
    }
    const bool is_own = stack_pointer >= own.readable && stack_pointer < own.end;
    return is_own ? own.end : page_of(stack_pointer) + SMALLEST_PAGE;
}

#include "stack/readable.h"

#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>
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

// Sandboxes allow futex, and it fails with EFAULT. Waking comes first since it reads no value, of
// which valgrind would complain; but it refuses read-only pages that belong to no file.
bool stack_memory_is_readable(uintptr_t address) {
    static const struct timespec NO_TIME = {0};
    const uintptr_t word = address & ~(sizeof(uint32_t) - 1);
    const int saved_errno = errno;
    const bool readable = syscall(SYS_futex, word, FUTEX_WAKE, 0) >= 0 ||
                          syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, 1, &NO_TIME) == 0 ||
                          errno == EAGAIN || errno == ETIMEDOUT || errno == EINTR;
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

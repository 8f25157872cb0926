#include "output/guard.h"

#include "base/futex.h"
#include "libc/real.h"
#include "output/queue.h"
#include "process/process.h"

// glibc runs these handlers on longjmp as well as on cancellation; its own printf depends on that.
void _pthread_cleanup_push(struct _pthread_cleanup_buffer *buffer, void (*handler)(void *),
                           void *argument);
void _pthread_cleanup_pop(struct _pthread_cleanup_buffer *buffer, int execute);

// An application's ThreadSanitizer sees the shim's memcpy, but not the locks around it.
void AnnotateIgnoreWritesBegin(const char *file, int line) __attribute__((weak));
void AnnotateIgnoreWritesEnd(const char *file, int line) __attribute__((weak));
#ifdef __SANITIZE_THREAD__
static const bool IS_INSTRUMENTED = true;
#else
static const bool IS_INSTRUMENTED = false;
#endif

static _Atomic uint64_t signals_with_handlers;

static _Thread_local struct {
    struct guard *volatile innermost;
    volatile bool is_entered;
    volatile int deferred_signal;
    const FILE *busy_file; // a FILE whose lock timed out; the next try does not wait
    bool blocks_handlers;
    uint64_t application_mask; // the mask to restore after blocking
} own;

bool guard_hides_from_sanitizer(void) {
    return AnnotateIgnoreWritesBegin != NULL && !IS_INSTRUMENTED;
}

static void step_outside(void) {
    own.is_entered = false;
    const int signal = own.deferred_signal;
    if (signal != 0) {
        own.deferred_signal = 0;
        kernel_syscall(SYS_tgkill, process.pid, gettid(), signal);
    }
}

void guard_unlock_file(struct guard *guard) {
    FILE *file = guard->locked_file;
    if (file != NULL) {
        guard->locked_file = NULL;
        real()->funlockfile(file);
    }
}

static void unwind(struct guard *guard) {
    guard_unlock_file(guard);
    if (guard_hides_from_sanitizer()) {
        AnnotateIgnoreWritesEnd(__FILE__, __LINE__);
    }
    own.innermost = guard->outer;
    step_outside();
}

static void on_longjmp_or_cancellation(void *argument) {
    struct guard *guard = argument;
    const int saved_errno = errno;
    struct queue *queue = guard->locked_queue;
    own.is_entered = true;
    if (queue != NULL && lock_is_held(&queue->lock)) {
        queue_recover(queue);
    }
    lock_release_all();
    guard_unblock_handlers();
    unwind(guard);
    errno = saved_errno;
}

bool guard_enter(struct guard *guard) {
    if (own.is_entered) {
        return false;
    }
    guard->outer = own.innermost;
    guard->libc_output = NULL;
    guard->locked_file = NULL;
    guard->locked_queue = NULL;
    guard->saved_errno = errno;
    _pthread_cleanup_push(&guard->cleanup, on_longjmp_or_cancellation, guard);
    own.is_entered = true;
    own.innermost = guard;
    if (guard_hides_from_sanitizer()) {
        AnnotateIgnoreWritesBegin(__FILE__, __LINE__);
    }
    return true;
}

void guard_leave(struct guard *guard) {
    unwind(guard);
    _pthread_cleanup_pop(&guard->cleanup, 0);
    errno = guard->saved_errno;
}

bool guard_is_entered(void) {
    return own.is_entered;
}

void guard_suspend(struct guard *guard, const struct libc_output *output) {
    guard->libc_output = output;
    step_outside();
}

void guard_resume(struct guard *guard) {
    own.is_entered = true;
    guard->libc_output = NULL;
}

// A lone thread needs no lock even if this call starts the timer, which never touches a FILE.
void guard_lock_file(struct guard *guard, FILE *file) {
    if (!thread_is_alone()) {
        real()->flockfile(file);
        guard->locked_file = file;
    }
}

bool guard_try_lock_file(struct guard *guard, FILE *file, int timeout_ms) {
    if (thread_is_alone()) {
        return true;
    }
    _Atomic uint32_t never_woken = 0;
    for (int waited_ms = 0; ftrylockfile(file) != 0; waited_ms++) {
        if (waited_ms == timeout_ms || file == own.busy_file) {
            own.busy_file = file;
            return false;
        }
        futex_wait(&never_woken, 0, 1);
    }
    own.busy_file = NULL;
    guard->locked_file = file;
    return true;
}

bool guard_defer_signal(int signal) {
    if (!own.is_entered || own.deferred_signal != 0) {
        return false;
    }
    own.deferred_signal = signal;
    return true;
}

void guard_note_handler(int signal, bool has_handler) {
    const uint64_t bit = UINT64_C(1) << (signal - 1);
    if (has_handler) {
        signals_with_handlers |= bit;
    } else {
        signals_with_handlers &= ~bit;
    }
}

// Returns the mask as it was.
static uint64_t change_mask(int how, uint64_t signals) {
    uint64_t before = 0;
    kernel_syscall(SYS_rt_sigprocmask, how, &signals, &before, sizeof before);
    return before;
}

void guard_block_handlers(void) {
    const uint64_t signals = signals_with_handlers;
    if (signals != 0 && !own.blocks_handlers) {
        own.application_mask = change_mask(SIG_BLOCK, signals);
        own.blocks_handlers = true;
    }
}

void guard_unblock_handlers(void) {
    if (own.blocks_handlers) {
        own.blocks_handlers = false;
        change_mask(SIG_SETMASK, own.application_mask);
    }
}

bool guard_blocks_handlers(void) {
    return own.blocks_handlers;
}

uint64_t guard_application_mask(void) {
    return own.blocks_handlers ? own.application_mask : change_mask(SIG_BLOCK, 0);
}

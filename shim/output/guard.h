// A recursion guard around all that the shim does in one hooked call. It keeps errno, turns away a
// signal handler that prints on top of the shim, and releases the locks if the thread leaves by
// longjmp or cancellation instead of returning.
#pragma once

#include "output/queue_state.h"

#include <pthread.h>
#include <stdio.h>

// What libc is printing while a guard is suspended: see output/flush.h.
struct libc_output;

struct guard {
    struct _pthread_cleanup_buffer cleanup;
    struct guard *outer; // a suspended guard further up the stack, or NULL
    const struct libc_output *libc_output;
    FILE *volatile locked_file;
    struct queue *volatile locked_queue;
    int saved_errno; // what errno is set to at the end
};

// False if the thread is inside the shim already. The guard must then not be left.
bool guard_enter(struct guard *guard);
// Unlocks the FILE and restores errno.
void guard_leave(struct guard *guard);
bool guard_is_entered(void);

// Between these two libc prints on the shim's behalf, and its writes may enter the shim again.
void guard_suspend(struct guard *guard, const struct libc_output *output);
void guard_resume(struct guard *guard);

void guard_lock_file(struct guard *guard, FILE *file);

// How long guard_try_lock_file usually waits.
enum {
    FILE_LOCK_TIMEOUT_MS = 20
};

// For a call that would not have waited for the lock without the shim.
bool guard_try_lock_file(struct guard *guard, FILE *file, int timeout_ms);
void guard_unlock_file(struct guard *guard);

// Whether the application has ThreadSanitizer, from which only a guard can hide the shim's work.
bool guard_hides_from_sanitizer(void);

// For the handler of a signal that is about to end the process: the signal is raised again when the
// thread leaves the shim. False if it is not inside, or has deferred a signal before.
bool guard_defer_signal(int signal);

// A handler of the application's may leave by longjmp. While text that an earlier call accepted is
// being moved, that would lose it or print it twice, so such signals are blocked for that moment.
void guard_note_handler(int signal, bool has_handler);
void guard_block_handlers(void);
void guard_unblock_handlers(void);
bool guard_blocks_handlers(void);

// The signals that the application has blocked in this thread, with signal 1 as the lowest bit.
uint64_t guard_application_mask(void);

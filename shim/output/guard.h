// A thread's stay inside the shim. It keeps errno, turns away a signal handler that comes in on
// top, and tidies up when the thread leaves by longjmp or cancellation instead of returning.
#pragma once

#include "output/write.h"
#include "output/thread.h"

#include <pthread.h>
#include <stdio.h>

// Why libc has been asked to write a FILE's text: see output/flush.h.
struct flush;

struct call {
    struct queue_call use; // first, so that the engine's and the queue's context is the call
    struct _pthread_cleanup_buffer cleanup;
    struct call *outer; // the one that has called into libc, and so led here
    int saved_errno;
    uintptr_t return_address; // or 0

    FILE *file; // the one that it is working on
    FILE *volatile locked_file;
    struct output_file *volatile locked_output;
    const struct flush *flush;

    struct thread *thread;
    struct writing writing;
    struct watch watch; // of writing.fd

    const struct caller *caller;
    bool knows_caller;
    bool is_confirmed; // the descriptor still leads to the watched file
    bool ends_held_line;
    bool has_edited; // a rule may have changed some text
};

// False if the thread is at work inside the shim already. The call must then not be ended.
bool call_begin(struct call *call);
// Gives back the locks. Sets errno to `error`, or to what it was if that is 0.
void call_end(struct call *call, int error);

// Whether the thread is at work inside the shim.
bool call_is_under_way(void);

// Whether the application has ThreadSanitizer, from which only a call can hide its work.
bool call_is_sanitized(void);

// Between these two the thread is in libc, holds no lock of the shim's, and may come in again.
void call_enter_libc(struct call *call, const struct flush *flush);
void call_leave_libc(struct call *call);

// For the handler of a signal that is about to end the process. If the thread is at work, the
// signal is raised again when that is done. False if it is not, or has put off a signal before.
bool call_put_off_signal(int signal);

void call_lock_file(struct call *call, FILE *file);
// For barriers, which must not hang on a lock that the application never asked for.
bool call_try_to_lock_file(struct call *call, FILE *file);

bool call_lock_queue(struct call *call, struct output_file *output_file);
void call_unlock_queue(struct call *call);

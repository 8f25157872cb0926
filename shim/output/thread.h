// Each printing thread's state. It is never freed, only reused, so that held text may outlive its
// thread.
#pragma once

#include "output/queue_state.h"

#include <stdio.h>

struct thread {
    struct author author;
    struct thread *next;
    _Atomic bool is_in_use;

    struct active_rules *rules; // the newest that it has seen
    struct linebuf linebuf;     // for filtering whole lines, so it never holds text

    // Scratch space for one call.
    struct buffer line;   // pieces that are being joined
    struct buffer unseen; // bytes that were stored inline
    struct buffer passed; // what is left of some lines

    uint32_t files_with_pieces; // a bit for each FILE in whose buffer it may have left a line open
    size_t dropped_bytes;       // since it could last have been cancelled
    uint64_t ordinary_signal_mask;
    int64_t checks_tick_ms;
    unsigned checks_this_tick;
};

// NULL until the thread has printed.
extern _Thread_local struct thread *own_thread;

// `at_end` runs when a thread that has printed ends, and must call thread_retire.
bool threads_start(void (*at_end)(void *thread));

// The calling thread's state, which it gets now if it has none. NULL if that fails.
struct thread *thread_claim(void);
void thread_retire(struct thread *thread);
// Frees what a struct has gathered that stood in for a thread which has never printed.
void thread_free_temporary(struct thread *temporary);

// The calling thread's values, for quiet_set. NULL if the shim is off.
struct workspace *thread_workspace(void);

// No other thread that has printed is still running.
bool thread_is_lone_printer(void);

// Whether the calling thread has a line or block open in some queue.
static inline bool thread_has_open_line(void) {
    return own_thread != NULL && own_thread->author.writers > 0;
}

// Whether some of the text in the queues could be the calling thread's.
static inline bool thread_may_have_text(void) {
    return thread_has_open_line() || thread_is_lone_printer();
}

// Call this before the author's text is added to a queue.
void thread_note_line_start(struct author *author);
// The calling thread is the lone printer, and no other has ended since it began its open line.
bool thread_has_printed_alone(void);

// The application has a handler with SA_NODEFER, which leaves no trace in the signal mask.
void threads_note_unmasked_handler(void);
// `thread` is the calling thread. This can cost a system call.
bool thread_is_in_signal_handler(struct thread *thread);

void threads_after_fork(void);

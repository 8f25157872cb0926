// Each printing thread's state. It is never freed, only reused, so that text may outlive its
// author.
#pragma once

#include "output/queue_state.h"

#include <stdio.h>

struct thread {
    struct author author;
    struct thread *next;
    _Atomic bool is_in_use;

    struct active_rules *rules; // the newest that it has seen
    struct linebuf linebuf;     // for filtering whole lines, so it never holds text
    struct buffer joined;       // the parts of a writev

    uint32_t files_with_pieces; // a bit for each FILE in whose buffer it may have left a line open
    size_t dropped_bytes;       // since it could last have been cancelled
    uint64_t ordinary_signal_mask;
    int64_t checks_tick_ms;
    unsigned checks_this_tick;
};

// Had its text not been dropped, it would have come to a cancellation point by now.
static inline bool thread_is_due_for_cancellation(const struct thread *thread) {
    return thread->dropped_bytes > BUFSIZ;
}

// NULL until the thread has printed.
extern _Thread_local struct thread *own_thread;

// `at_end` runs when a thread that has printed ends, and must call thread_retire.
bool threads_start(void (*at_end)(void *thread));

// The calling thread's state, which it gets now if it has none. NULL if that fails.
struct thread *thread_claim(void);
void thread_retire(void);

// The calling thread's values, for quiet_set. NULL if the shim is off.
struct workspace *thread_workspace(void);

// No other thread that has printed is still running.
bool thread_is_lone_printer(void);

// Call it before the author's text is added to a queue.
void thread_note_line_start(struct author *author);
// It is the lone printer, and no other has ended since it began the line that it has open.
bool thread_has_printed_alone(void);

// For the calling thread. It costs a system call.
bool thread_is_in_signal_handler(struct thread *thread);

void threads_after_fork(void);

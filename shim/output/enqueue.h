// The one funnel: all text that leaves the application or a FILE's buffer enters its queue here.
#pragma once

#include "output/context.h"

// Why text is coming, which decides what becomes of the part that is held.
enum flush_reason {
    ASKED_FOR,    // the application has written or flushed it: it waits only if a timer runs
    BUFFER_FULL,  // the same, but it is no prompt
    EARLY,        // it must be filtered now, and nobody has flushed it: it may wait without a timer
    MORE_FOLLOWS, // in the same call of the application's
    LAST,         // its FILE is closing, so an unfinished line is filtered as a line
};

// Locks the queue of a call that is ready to filter. False if the text must pass instead.
bool enqueue_begin(struct call *call);

// The piece needs only its text, kind, author and `ends_frame`. Returns how much is dealt with.
size_t enqueue_add(struct call *call, struct piece piece, enum flush_reason reason);

// For the calling thread's text that no hook has looked at.
size_t enqueue_add_own(struct call *call, struct text text, bool may_end_frame,
                        enum flush_reason reason);

struct enqueue_result {
    int error;          // of a write that fell short
    bool has_lost_text; // some that had counted as written
};

// Unlocks the queue, and sees to it that held text will come out.
struct enqueue_result enqueue_end(struct call *call, enum flush_reason reason);

// The application has flushed a FILE whose text had left its buffer before. Returns 0 or an errno
// value, and keeps errno.
int enqueue_note_flush(int fd);

// Whether the queue holds at most other threads' pieces, which the calling thread's whole lines
// overtake. It is only sure with the queue's lock held.
bool enqueue_can_bypass(const struct output_file *output_file);
// For a call that bypasses the queue, before it takes the lock. False if held text cannot wait.
bool enqueue_leaves_rest_to_timer(const struct output_file *output_file);

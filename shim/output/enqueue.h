// Text enters its queue here, whether it comes from a write or from a FILE. This also decides
// whether the part that the queue holds back may wait.
#pragma once

#include "output/context.h"

// Why text is coming, which decides what becomes of the part that is held.
enum flush_reason {
    FLUSH_REQUESTED,    // the application has written or flushed it: it waits only if a timer runs
    FLUSH_BUFFER_FULL,  // the same, but it is no prompt
    FLUSH_EARLY,        // it must be filtered now, though nobody has flushed it: it needs no timer
    FLUSH_MORE_FOLLOWS, // in the same call of the application's
    FLUSH_LAST,         // its FILE is closing, so an unfinished line is filtered as a line
};

// Locks the queue. False if the text must pass instead.
bool enqueue_begin(struct context *context);

// The input needs only its text, author, `has_passed` and `is_frame`; this fills in the rest.
// Returns how much is dealt with.
size_t enqueue_input(struct context *context, struct input *input, enum flush_reason reason);

// The same for the calling thread's text that has not been in a FILE's buffer. It needs no author.
size_t enqueue_own(struct context *context, struct input input, enum flush_reason reason);

struct enqueue_result {
    int error;          // of a write that fell short
    bool has_lost_text; // some that had counted as written
};

// Writes what has passed, unlocks the queue, and sees to it that held text will come out.
struct enqueue_result enqueue_end(struct context *context, enum flush_reason reason);

// Whether the text of one call is a frame: a part of a stream that several threads write in turn,
// so that its unfinished end is continued by whichever thread prints next.
bool enqueue_is_frame(const struct context *context, struct text text);

// The application has flushed a FILE whose text had left its buffer before. Returns 0 or an errno
// value, and keeps errno.
int enqueue_note_flush(int fd);

// The one place where flushed text waits: there is a queue for each watched file. It does no I/O.
// Every function that takes a queue or a queue_call needs the queue's lock.
#pragma once

#include "output/outgoing.h"

// Buffers are at least this large, and mostly a multiple of it.
enum {
    MIN_BUFFER_BYTES = 512
};

// Text on its way into a queue.
struct input {
    struct text text;
    struct author *author; // NULL only for passed lines of several threads
    int fd;
    enum stream stream;
    bool has_passed;   // it was filtered while it stood in a FILE's buffer
    bool is_own_flush; // its thread has asked for it to appear
    bool is_frame;     // whichever thread prints next continues its unfinished end

    // Who else could print into an unfinished line.
    bool is_lone_printer; // no other thread of this process has printed
    bool among_threads;   // but one could
    bool must_stay_whole; // for another process's sake, or as the rest is about to follow
};

// Returns how much of the text is dealt with: all of it, unless a write fell short.
size_t queue_add(struct queue_call *call, const struct input *input);

// Whether the text is the body of a protocol's message, or completes its header.
bool queue_follows_header(struct text before, struct text text);

enum rest {
    REST_IS_NEW_LINE, // the author has no line open in the queue
    REST_PASSES,      // it can wait in the FILE's buffer, as a line that has passed
    REST_MUST_COME,   // it has to be added now, to be filtered
};

// Filters a line whose start may be in the queue, and whose `rest` has not been flushed. With
// `follows_lines`, other threads' lines are ahead of it in the FILE's buffer.
enum rest queue_filter_rest(struct queue_call *call, const struct input *rest, bool follows_lines);

// The calling thread has flushed a FILE on this descriptor, though its text had gone before.
void queue_note_flush(struct queue_call *call, int fd);

enum whose {
    OF_ALL_THREADS,
    OF_OWN_THREAD,    // and shared lines
    OF_ENDING_THREAD, // shared lines stay for the next thread that prints
};

// Which writers queue_end applies to.
struct selection {
    enum whose whose;
    unsigned first_fd;
    unsigned last_fd;

    // These leave out writers that would otherwise be selected.
    bool spares_hidden;      // leaves out those whose line a rule such as a mute is sure to take
    size_t max_prompt_bytes; // if not 0, selects only prompts, with a last piece up to this long
    size_t copied_bytes;     // a last piece of just this length is no prompt either
    bool spares_blocks; // leaves out those with an open block, unless it is `except_blocks_of`'s
    const struct ruleset *except_blocks_of;
};

static inline struct selection on_any_descriptor(enum whose whose) {
    return (struct selection){.whose = whose, .last_fd = (unsigned)-1};
}

void queue_end(struct queue_call *call, struct selection selection, enum ending ending);

// Lets time pass, and ends what is due. False if there is nothing more to wait for.
bool queue_tick(struct queue_call *call, int elapsed_ms, int quiet_ms);

// Call before the lock is released. It closes idle writers and updates the cached flags.
void queue_before_unlock(struct queue_call *call);

// Writes all text unfiltered, for a process that is about to die. With `is_sound`, nobody was
// interrupted while changing the queue, and it is left empty.
void queue_dump(struct queue_call *call, bool is_sound);

// Repairs a queue whose user left by longjmp or cancellation. The text that it was filtering
// passes.
void queue_recover(struct queue *queue);

bool queue_holds_stdout(const struct queue *queue);

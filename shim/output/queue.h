// The one place where flushed text waits: there is a queue for each watched file. It does no I/O.
// Everything here needs the queue's lock.
#pragma once

#include "output/outgoing.h"

enum piece_kind {
    PIECE_UNFILTERED,
    PIECE_PASSED,      // lines that were filtered while they stood in a FILE's buffer
    PIECE_PASSED_REST, // the end of a line of which queue_filter_rest has said that it passes
};

struct piece {
    struct text text;
    enum piece_kind kind;
    struct author *author; // NULL only for passed lines of several threads
    int fd;
    enum stream stream;
    bool is_own_flush; // its thread has asked for it to appear
    bool ends_frame;   // it ends in the tail of a call that ended a line and stopped in mid-line

    // Who else could print into an unfinished line.
    bool is_lone_printer; // no other thread of this process has printed
    bool among_threads;   // but one could
    bool must_stay_whole; // for another process's sake, or as the rest is about to follow
};

// Returns how much of the text is dealt with: all of it, unless a write fell short.
size_t queue_add(struct queue_call *call, const struct piece *piece);

// Passed lines were written without being added. They touched no writer, and nothing was outgoing.
void queue_note_bypassed(struct queue *queue, struct text lines);

enum rest {
    REST_IS_NEW_LINE, // the author has no line open
    REST_PASSES,
    REST_MUST_COME, // to be filtered, it has to be added now
};

// Filters a line whose start is here, and whose end `piece` still stands in a FILE's buffer.
enum rest queue_filter_rest(struct queue_call *call, const struct piece *piece);

// The calling thread has flushed a FILE on this descriptor, though its text had gone before.
void queue_note_flush(struct queue_call *call, int fd);

enum whose {
    OF_ALL_THREADS,
    OF_OWN_THREAD,    // and shared lines
    OF_ENDING_THREAD, // shared lines stay for the next writer
};

struct selection {
    enum whose whose;
    unsigned first_fd;
    unsigned last_fd;
};

static inline struct selection on_any_descriptor(enum whose whose) {
    return (struct selection){whose, 0, (unsigned)-1};
}

void queue_end(struct queue_call *call, struct selection selection, enum ending ending);

// Lets time pass, and ends what is due. False if there is nothing more to wait for.
bool queue_tick(struct queue_call *call, int elapsed_ms, int quiet_ms);

// Ends every use of the queue.
void queue_conclude(struct queue_call *call);

// Writes all text as it is, for a process that is about to die. With `is_sound`, nobody was
// interrupted while changing the queue, and it is left empty.
void queue_spill(struct queue_call *call, bool is_sound);

// A call was left by longjmp or cancellation. The text that it was filtering passes.
void queue_recover(struct queue *queue);

bool queue_holds_stdout(const struct queue *queue);

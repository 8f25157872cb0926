// The state of a queue, which queue.c and its parts share. queue.c lists the invariants.
#pragma once

#include "engine/engine.h"
#include "output/policy.h"
#include "sinks/active_rules.h"
#include "stack/stack.h"

// A thread that prints. The struct outlives the thread for as long as it has writers.
struct author {
    struct workspace workspace;
    _Atomic pid_t tid;          // 0 once the thread has ended
    _Atomic unsigned writers;   // in all queues
    _Atomic unsigned ends_seen; // how many threads had ended when it last had no writer
};

// A shared library has begun to print behind a progress bar or a prompt.
struct interruption {
    bool is_under_way;
    struct printer interrupted;
    size_t length;          // of the library's text, at the end of the unfinished line
    struct linebuf linebuf; // holds that text instead, once a rule is known to take it
};

// One thread's text on one descriptor, while a line or a block of it is open.
struct writer {
    struct writer *next;
    struct author *author; // NULL for a shared writer whose thread has ended
    pid_t tid;
    int fd;
    bool is_shared;   // the line belongs to the descriptor, and whoever prints next continues it
    bool is_mixed;    // it holds text of an earlier author
    bool awaits_rest; // the line has passed, and its end is still in a FILE's buffer
    bool has_cr;      // a '\r' has come since the last '\n', as in a progress bar

    struct linebuf linebuf;
    struct buffer arrivals; // when each piece of the unfinished line came
    struct printer printer; // of the latest piece
    size_t last_piece_length;
    struct interruption interruption;
    struct active_rules *rules; // its author's, or those that opened its block
    struct waiting waiting;

    // Only while writers are being ended.
    enum ending ending;
    struct buffer released;
    struct text leaving;
    size_t pieces_left;
};

// Text that has passed and counts as written, but that the descriptor has not taken yet.
struct outgoing {
    struct buffer bytes;
    int fd;
    enum stream stream;
    int error;                  // of the last write, if waiting will not fix it
    volatile bool is_in_flight; // the kernel may have taken it, so it must not be written again
};

// All zeros is an empty queue.
struct queue {
    // Cached from the fields below, so that they can be read without the lock.
    _Atomic bool is_in_use; // it has writers or text
    _Atomic bool holds_text;
    _Atomic bool awaits_flush; // an fflush with an empty buffer would change something
    _Atomic bool has_shared_writer;
    _Atomic bool has_outgoing;

    struct lock lock;
    struct writer *writers;
    struct writer *spare_writers;
    struct writer *active; // the one that the engine is working on
    struct outgoing outgoing;
    struct buffer joined; // scratch space

    uint64_t arrivals; // counts the changes of writer, and the line ends
    uint64_t latest_line_end;
    const struct writer *latest_writer;
    unsigned turns; // since that line end: see count_turn in queue.c
    char last_bytes[3];
};

// Each is given the engine's context.
struct queue_callbacks {
    // Returns how much was written; errno says why if that is not all. The application can offer
    // `is_input` text again, so a short write of it needs no second try.
    size_t (*write)(void *context, int fd, struct text text, bool is_input);
    // Whether the application can do without learning exactly how much a write took.
    bool (*may_gather)(void *context);
    // The object from which the calling thread is printing.
    struct printer (*printer)(void *context);
};

// What the queue's functions work with while one thread holds the queue's lock. The engine's `pass`
// and `emit` callbacks must hand their text to outgoing_pass and outgoing_emit.
struct queue_call {
    struct queue *queue;
    const struct queue_callbacks *callbacks;
    struct engine engine;
    struct author *author;          // the calling thread
    struct active_rules *own_rules; // the calling thread's
    bool is_out_of_scope;           // the queue's text is data, which rules only record

    // The text that the engine is working on, which may be another thread's.
    struct active_rules *rules;
    int fd;
    enum stream stream;
    pid_t tid;
    struct buffer *capture; // if set, takes all that passes

    bool has_added; // anything but pieces that only lengthen a line
    bool gathers;   // further text that passes is collected, and written later in the call
    unsigned texts_passed;
    int error; // of the first write that fell short
};

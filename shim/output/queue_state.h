// What a queue holds. queue.c has the invariants.
#pragma once

#include "engine/engine.h"
#include "output/policy.h"
#include "sinks/active_rules.h"
#include "stack/stack.h"

// A thread, as far as queues know it.
struct author {
    struct workspace workspace;
    _Atomic pid_t tid;          // 0 once the thread has ended
    _Atomic unsigned writers;   // in all queues
    _Atomic unsigned ends_seen; // of threads, when it last had no writer
};

// A shared library that has begun to print behind another object's unfinished text.
struct interruption {
    bool is_under_way;
    struct printer interrupted;
    size_t length;          // of the library's text, at the end of the unfinished line
    struct linebuf linebuf; // filters that text once a rule has singled it out
};

// One thread's text on one descriptor, while a line or a block of it is open.
struct writer {
    struct writer *next;
    struct author *author; // NULL for a shared writer whose thread has ended
    pid_t tid;
    int fd;
    bool is_shared; // the line belongs to the descriptor, and whoever prints next continues it
    bool is_mixed;  // it holds text of an earlier author

    struct linebuf linebuf;
    struct buffer arrivals; // when each piece of the unfinished line came
    struct printer printer; // of the latest piece
    struct interruption interruption;
    struct active_rules *block_rules; // those that opened the block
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
    int error; // of the last try, if waiting will not fix it
};

// All zeros is an empty one.
struct queue {
    // Hints that may be read without the lock.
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
    struct buffer joined;

    uint64_t arrivals; // counts the changes of writer, and the line ends
    uint64_t latest_line_end;
    const struct writer *latest_writer;
    unsigned turns;      // since that line end: see queue.c
    uint32_t last_bytes; // the latest one lowest
};

struct queue_call;

struct queue_callbacks {
    // Returns how much was written, and sets the call's error if that is not all. The application
    // can offer `is_input` text again, so a short write of it needs no second try.
    size_t (*write)(struct queue_call *call, int fd, struct text text, bool is_input);
    // Whether the application can do without learning exactly how much a write took.
    bool (*may_gather)(struct queue_call *call);
    // The object from which the calling thread is printing.
    struct printer (*printer)(struct queue_call *call);
};

// One use of a queue, with its lock held. The engine's context is this, and its callbacks passes
// text to outgoing_pass and outgoing_emit.
struct queue_call {
    struct queue *queue;
    const struct queue_callbacks *callbacks;
    struct engine engine;
    struct author *author; // the calling thread
    struct active_rules *newest_rules;
    struct active_rules *rules; // those of the engine's present run

    // What the engine's present run is about.
    int fd;
    enum stream stream;
    pid_t tid;
    struct buffer *capture; // if set, takes all that passes

    bool has_added; // anything but pieces that only lengthen a line
    unsigned texts_passed;
    bool gathers; // further text that passes is collected, and written later in the call
    int error;    // of the first write that fell short
};

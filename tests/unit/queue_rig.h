// A queue whose file is memory, with threads that are only numbers. Every step ends a use of the
// queue, so that its invariants are asserted.
#pragma once

#include "output/queue.h"

enum {
    RIG_AUTHORS = 4
};

struct rig {
    struct queue_call call;
    struct queue queue;
    struct author authors[RIG_AUTHORS];
    struct active_rules *rules;

    // What the next piece is like, but for its text and author.
    struct input input;
    struct printer printer;
    size_t room; // how much more the file takes

    struct buffer file;
};

// The pieces are flushed, on stdout, and among threads.
void rig_start(struct rig *rig, const char *rules);
void rig_free(struct rig *rig);
void rig_replace_rules(struct rig *rig, const char *rules);

// Returns how much of the text is dealt with.
size_t rig_add(struct rig *rig, size_t author, struct text text);
void rig_print(struct rig *rig, size_t author, const char *text);
void rig_end(struct rig *rig, size_t author, enum whose whose, enum ending ending);
void rig_dump(struct rig *rig);

// Lets this much time pass in which nobody prints, or with `is_quiet` false, in which others do.
void rig_wait(struct rig *rig, int milliseconds, bool is_quiet);

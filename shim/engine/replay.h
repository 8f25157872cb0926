// Remembers the latest dropped messages in fixed memory, to show them if the program fails. For
// replay_add, NULL stands for the process's own. Any thread may call these, and so may
// the handler of a crash.
#pragma once

#include "engine/callbacks.h"

enum {
    REPLAY_MAX_MESSAGES = 200,
    REPLAY_MAX_BYTES = 64 * 1024
};

struct replay;

struct replayed {
    struct text bytes; // as printed; it may lack the '\n'
    enum stream stream;
    const char *library; // never freed; "" when unknown
};

// NULL if memory ran out. The room for messages is allocated when the first comes.
struct replay *replay_create(void);
void replay_free(struct replay *replay);

// Of a message that is too large by itself, the start is kept.
void replay_add(struct replay *replay, const struct replayed *message);

// Whether this process has ever added a message to any replay.
bool replay_is_pending(void);

typedef void replay_output(void *context, struct text text);

// Writes "quiet: WHAT; the last 200 of 4,312 hidden messages:" and the messages, and forgets them.
// Without messages it writes nothing. `what` may be empty.
void replay_write(struct replay *replay, struct text what, replay_output *write, void *context);

// The same for every replay. If the rules write JSON, so does this. `rules` may be NULL.
void replay_report(struct ruleset *rules, struct text what, struct stamp now, replay_output *write,
                   void *context);

// Empties every replay.
void replay_after_fork(void);

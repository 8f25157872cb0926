// Delivery to a ruleset's destinations. No destination raises a signal or waits for long.
#pragma once

#include "engine/engine.h"

#include <unistd.h>

static inline int stream_descriptor(enum stream stream) {
    return stream == STREAM_STDOUT ? STDOUT_FILENO : STDERR_FILENO;
}

struct sinks;

struct sinks_callbacks {
    // Writes all of `bytes` to the process's stdout or stderr. Returns 0 or an errno value.
    int (*write_stream)(void *context, enum stream stream, struct text bytes);
    // One line, starting "quiet: " and ending in '\n'.
    void (*warn)(void *context, struct text line);
};

// Both arguments must outlive the result. Nothing is opened before its first message. The sinks of
// a stack send through those of its layers.
struct sinks *sinks_create(const struct ruleset *rules, const struct sinks_callbacks *callbacks);
void sinks_free(struct sinks *sinks);

// Gives `next`, which is not yet in use, what `old` has open and has warned of: a process that has
// changed its user or root could not open it again. `old` stays usable.
void sinks_take_over(struct sinks *next, struct sinks *old);

// False if the message was not delivered. A destination's first failure gives one warning.
// `context` goes to the callbacks.
bool sinks_send(struct sinks *sinks, const struct destination *to, const struct message *message,
                void *context);

// Sends the summary, if the rules ask for one.
void sinks_send_summary(struct sinks *sinks, void *context);

void sinks_after_fork(struct sinks *sinks);

// What the kinds of destination share. Internal to the sinks.
#pragma once

#include "engine/callbacks.h"
#include "sinks/descriptor.h"

// How long a reader may take nothing before it counts as stopped.
enum {
    SINK_TIMEOUT_MS = 500
};

struct sink {
    const struct destination *destination;
    const char *program;
    _Atomic bool warned;
    struct lock lock; // over all that follows
    struct own_descriptor descriptor;
    struct buffer scratch;
    bool is_stalled;       // its reader was waited for in vain, and has taken nothing since
    bool is_stream;        // of a socket
    bool is_short_of_room; // of a file: its disk has been full
    bool ends_mid_line;    // of a file: a write was cut short, and could not be taken back
};

// Call when the descriptor is full. True if it is worth another try. `since_ms` starts as 0 for
// each write.
bool sink_await_room(struct sink *sink, int64_t *since_ms);

// Each returns 0 or an errno value.
int file_send(struct sink *sink, const struct message *message);
int syslog_send(struct sink *sink, const struct message *message);
int journal_send(struct sink *sink, const struct message *message);

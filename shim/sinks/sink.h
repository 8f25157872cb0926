// What the kinds of destination share. Internal to the sinks.
#pragma once

#include "base/kernel.h"
#include "engine/callbacks.h"

// How long a reader may take nothing before it counts as stopped.
enum {
    SINK_TIMEOUT_MS = 500
};

// A descriptor of the shim's own, in a process that may close and reuse any number.
// All zeros is one that is not open.
struct own_descriptor {
    bool is_open;
    int fd;
    struct file_id file;
};

// Takes over a fresh descriptor, or fails with errno unchanged if `fd` is negative.
bool descriptor_adopt(struct own_descriptor *own, int fd);

// `copy` stays closed if the process has no descriptor to spare.
void descriptor_copy(struct own_descriptor *copy, const struct own_descriptor *original);

// False if it is not open, or the application has taken its number.
bool descriptor_is_ours(struct own_descriptor *own);

void descriptor_close(struct own_descriptor *own);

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

// What the kinds of destination share. Internal to the sinks.
#pragma once

#include "engine/host.h"
#include "sinks/descriptor.h"

struct sink {
    const struct destination *destination;
    const char *program;
    struct lock lock; // over all that follows
    struct own_descriptor descriptor;
    struct buffer scratch;
    bool ends_mid_line; // a write was cut short
    _Atomic bool warned;
};

// Each returns 0 or an errno value.
int file_send(struct sink *sink, const struct message *message);
int syslog_send(struct sink *sink, const struct message *message);
int journal_send(struct sink *sink, const struct message *message);

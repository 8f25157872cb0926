// Reads descriptors as their bytes arrive, and hands those on.
#pragma once

#include "engine/rules.h"

struct consumer {
    // False if it wants no more.
    bool (*take)(void *context, struct text bytes);
    void (*end)(void *context);
    // Optional. Does what is due while there is no input. Returns when to call it again, in
    // milliseconds, or -1 for not before the next input.
    int (*idle)(void *context);
};

struct inflow {
    int fd; // closed and set to -1 at its end
    const struct consumer *consumer;
    void *context;
    int error;
};

// Returns true when all have ended, and false when `alarm_fd` (which may be -1) can be read.
// There are at most STREAM_COUNT inflows.
bool pump(struct inflow *inflows, size_t count, int alarm_fd);

// Takes what is already in the pipes, without waiting. True if all have ended.
bool pump_remainder(struct inflow *inflows, size_t count);

// Ends an inflow before its writer has.
void pump_close(struct inflow *inflow);

// Reads a whole file, or stdin for "-". False after reporting an error.
bool pump_log(const char *path, const struct consumer *consumer, void *context);

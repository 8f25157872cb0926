// While a command runs, the shim in each of its processes appends a record of every message to a
// file: who printed it, and which rule took it. This module reads those records as they come.
#pragma once

#include "base/buffer.h"
#include "cli/suggest/origin.h"

#include <sys/types.h>

struct recorded_line {
    const struct origin *origin;
    struct text text;
    size_t rule_from_end; // 1 for the last rule, and 0 if no rule took the line
    bool is_repeat;       // a launcher has printed another process's line again
};

struct recording {
    // Optional. Is given each line as it is read.
    void (*handle)(void *context, const struct recorded_line *line);
    void *context;

    char *folder;
    char *path;
    int fd;
    off_t read_to;
    struct buffer unfinished;
    struct recent_lines *recent;
    uint64_t unrecorded; // lines for which recording_find found no record
};

// Makes the file, and sets the variable that has children write to it. Start with only `handle` and
// `context` set. Returns false after reporting an error. Call recording_close either way.
bool recording_open(struct recording *recording);

// Removes the file.
void recording_close(struct recording *recording);

// Reads the records that have been added. A line's record is written before the line is.
void recording_catch_up(struct recording *recording);

// Returns who first printed a line of the output. Takes a launcher's prefix off the line, if rules
// can act on it before it gets that prefix.
const struct origin *recording_find(struct recording *recording, struct text *line,
                                    enum stream stream);

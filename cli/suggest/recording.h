// While a command runs, the shim in each of its processes copies every line to a file, with who
// printed it. That leaves the output itself as it is, for the launchers and scripts that read it.
#pragma once

#include "base/buffer.h"
#include "cli/suggest/origin.h"

#include <sys/types.h>

struct recording {
    char *folder;
    char *rule_file; // the rules that have the shim keep the records
    char *path;
    int fd;
    off_t read_to;
    struct buffer unfinished;
    struct recorded_line *latest; // by the hash of their text
};

// False after reporting an error. Call recording_close either way.
bool recording_open(struct recording *recording);
void recording_close(struct recording *recording);

// Reads those that have been added. A line's record is there before the line is.
void recording_catch_up(struct recording *recording);

// Who first printed a line of the output. Takes off a launcher's prefix if rules can act on the
// line before it gets that.
const struct origin *recording_find(const struct recording *recording, struct text *line,
                                    enum stream stream);

// Whether a line names their folder, and so is printed only while they are kept.
bool recording_is_named_in(const struct recording *recording, struct text line);

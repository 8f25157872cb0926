// Keeps a line from being filtered twice. A launcher such as mpirun reads its children's stderr
// from pipes and prints it again, and a rule with `first` or a format must not act on that copy.
//
// So a process with such rules marks the pipe that it filters into, and one that reads from a
// marked pipe remembers the lines. All of these keep errno.
#pragma once

#include "process/fd_table.h"

// Call with every ruleset that comes into force. Other rules do no harm twice, and cost nothing
// here.
void forwarded_note_rules(const struct ruleset *rules);

// Call before filtered text is written to the descriptor.
void forwarded_mark(struct watch watch, int fd);

// Call with the result of a read, which it returns.
ssize_t forwarded_note_read(int fd, const void *bytes, ssize_t length);
ssize_t forwarded_note_stdio_read(int fd, const void *bytes, ssize_t length);

// Call if a launcher will filter this process's stdout again: see inherit_launched_log.
void forwarded_note_launcher(void);

// Whether another process filters the line too: it goes to such a launcher, or it is, with its
// newline, among the latest some ten thousand that were remembered.
bool forwarded_includes(enum stream stream, struct text line);

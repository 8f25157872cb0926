// What the shim itself prints when rules or the process come to an end.
#pragma once

#include <stdbool.h>

// Sends the "N more like" notices that `by` rules owe.
void report_notices(void);

// Sends the summary, unless that has been done.
void report_summary(void);
// Whether the summary is still to be sent, and to this descriptor.
bool report_summary_is_due_on(int fd);

// Shows what replay has remembered, if the status or signal is a failure. These keep errno, and
// are safe in a signal handler.
void report_exit(int status);
void report_signal(int signal, const char *name);

// Says why held text could not be written to stdout.
void report_lost_stdout(int error);

void report_after_fork(void);

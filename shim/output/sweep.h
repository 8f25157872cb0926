// Lets held text out of the queues, outside any output call. All of these keep errno.
#pragma once

#include "output/write.h"

struct sweep {
    struct selection selection;
    enum ending ending;
    enum write_mode write_mode;
    const struct output_file *only; // NULL for all of them
    bool gives_up;                  // what cannot be written now will never be
};

struct sweep_result {
    bool was_turned_away; // a signal handler has interrupted the shim itself
    int error;            // of a write
    bool had_stdout;      // a regular file's queue held some of stdout's text
    int stdout_error;     // and that file refused it for good
};

struct sweep_result sweep_queues(struct sweep sweep);

// Writes all held text as it is, without the rules. Safe wherever a signal has struck.
void sweep_unfiltered(void);

// Sends the notices that `by` owes, and if asked, the summary.
void sweep_notices(bool with_summary);

// Where this process's rules come from.
#pragma once

#include <stdbool.h>

// Puts the first rules in force. False if the shim is to do nothing in this process.
bool sources_start(void);

// Called at the start of every output call on a watched file, inside the shim and with none of its
// locks held, on any stack and possibly in a signal handler. It may replace the current rules.
static inline void sources_poll(void) {
}

void sources_after_fork(void);

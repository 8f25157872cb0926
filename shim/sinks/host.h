// The destination "host": one queue for the whole process, which the application reads with
// quiet_next.
#pragma once

#include "engine/callbacks.h"

#include <sys/types.h>

// Until this is called there is no reader, as in the command, and sending fails with ENOTCONN.
void host_queue_open(void);

// Returns 0 or an errno value: EAGAIN when the queue is full.
int host_send(const struct destination *to, const struct message *message);

// See quiet_next and quiet_queued.
ssize_t host_queue_take(char *out, size_t size, int timeout_ms);
size_t host_queue_size(void);

// Whether anything was ever queued.
bool host_queue_is_in_use(void);

// The process may be about to end: writes what is queued to the streams on which it was printed.
// Safe in a signal handler.
void host_queue_spill(void);
// The same when it is sure to end. Later messages go straight to their streams.
void host_queue_close(void);

void host_queue_after_fork(void);

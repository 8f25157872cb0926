// Queues of messages that the application reads: one for the destination "host", and one for each
// layer that collects. What is left in them when the process ends goes to its original stream.
#pragma once

#include "engine/callbacks.h"

#include <sys/types.h>

struct host_queue;

// NULL if memory ran out.
struct host_queue *host_queue_create(void);
// The queue must be empty, or NULL.
void host_queue_free(struct host_queue *queue);

// Queues `tag`, if it is not "", and the message. Returns 0 or an errno value: EAGAIN when full.
int host_queue_add(struct host_queue *queue, const char *tag, const struct message *message);

// Moves up to `max_count` whole messages to `out`, and returns their length. If the first does not
// fit, it stays, and the result is its length.
size_t host_queue_read(struct host_queue *queue, char *out, size_t size, size_t max_count);

// The bytes of messages in the queue. If there are none, the next one will wake host_wait.
size_t host_queue_poll(struct host_queue *queue);
// Wakes host_wait, if it may be waiting for this queue.
void host_queue_wake(struct host_queue *queue);
// Calls `poll` until that returns anything but 0, or the time is up. A negative time has no limit.
ssize_t host_wait(ssize_t (*poll)(void *context), void *context, int timeout_ms);

// The bytes of messages in all created queues.
size_t host_collected_bytes(void);

// Until this is called the destination has no reader, as in the command, and fails with ENOTCONN.
void host_open(void);
int host_send(const struct destination *to, const struct message *message);
// See quiet_next and quiet_queued.
ssize_t host_next(char *out, size_t size, int timeout_ms);
size_t host_queued_bytes(void);

// Whether anything was ever queued.
bool host_queue_is_in_use(void);

// The process may be about to end: writes what is queued to the streams on which it was printed.
// Safe in a signal handler.
void host_queue_spill(void);
// The same when it is sure to end. Later messages go straight to their streams.
void host_queue_close(void);

void host_queue_after_fork(void);

// Where the engine's output goes: to the descriptor, by as few writes as can be.
#pragma once

#include "output/queue_state.h"

#include <errno.h>

// For the engine's `pass` and `emit` callbacks.
size_t outgoing_pass(struct queue_call *call, struct text input);
bool outgoing_emit(struct queue_call *call, struct text text);

// Hands text to the `write` callback, unless an earlier write has failed. Returns how much went.
size_t outgoing_send(struct queue_call *call, int fd, struct text text, bool is_input);

// The `write` callback calls this just before its first system call.
static inline void outgoing_note_in_flight(struct queue *queue) {
    queue->outgoing.is_in_flight = queue->outgoing.bytes.length > 0;
}

// Tries to write what is outgoing. False if some is left.
bool outgoing_write(struct queue_call *call);
void outgoing_discard(struct queue *queue);

static inline bool is_temporary_error(int error) {
    return error == EAGAIN || error == EINTR;
}

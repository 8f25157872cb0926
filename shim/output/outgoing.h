// Where the engine's output goes: to the descriptor, by as few writes as can be.
#pragma once

#include "output/queue_state.h"

#include <errno.h>

// These two are the engine application's `pass` and `emit`.
size_t outgoing_pass(void *call, struct text input);
bool outgoing_emit(void *call, struct text text);

// Tries to write what is outgoing. False if some is left.
bool outgoing_write(struct queue_call *call);
void outgoing_discard(struct queue *queue);

static inline bool is_temporary_error(int error) {
    return error == EAGAIN || error == EINTR;
}

// The layers of quiet_push: their handles, their rules, and the messages that they collect.
#pragma once

#include "base/buffer.h"

#include <sys/types.h>

// Returns a handle, or -1. `why` then gets a line, unless memory ran out.
int layer_push(const char *text, unsigned flags, struct buffer *why);
// Lets out what the layer's rules hold, and takes it away.
void layer_pop(int handle);

// See quiet_read and quiet_wait.
ssize_t layer_read(int handle, char *out, size_t size);
ssize_t layer_wait(int handle, int timeout_ms);

// Releases held text that has waited long enough: prompts, progress, blocks that never end.
// Its thread has a small stack, blocks every signal, and ends 100 ms after the last such text.
#pragma once

#include <stdbool.h>

// Call once, at start-up.
void timer_prepare(void);

// Call after the queue's lock has been released. False if no timer can be had.
bool timer_request(void);

// These end the timer's thread, and wait until it has gone. They keep errno.
void timer_stop(void);
void timer_stop_if_idle(void);

void timer_after_fork(void);

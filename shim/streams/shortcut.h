// Most text is a piece of a line, or a line that no rule could match. These put such text where
// streams/buffered.c would, without making ready to judge. If they return false, nothing is done.
#pragma once

#include "output/call.h"
#include "streams/runs.h"

// For any text that is not empty. The call has locked the FILE.
bool shortcut_add(const struct call *call, FILE *file, struct text text);

// Lets the thread go on with its piece by shortcut_continue, if that is the last in the buffer.
void shortcut_allow_continuing(struct runs *runs, struct watch watch, pid_t tid);

// It needs no call: like libc's own putc, it leaves all in order after every step.
bool shortcut_continue(FILE *file, struct text text);

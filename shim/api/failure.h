// Why each thread's last call failed.
#pragma once

#include "base/text.h"

// Returns -1, for the call to return.
int failure_note(struct text why);

// "" if no call of this thread's has failed.
const char *failure_latest(void);

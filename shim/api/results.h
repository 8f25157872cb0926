// The strings that the calls of quiet.h return. Each thread has its own.
#pragma once

#include "base/text.h"

// Notes why this thread's call has failed. Returns -1, for the call to return.
int result_fail(struct text why);

// "" if no call of this thread's has failed.
const char *result_error(void);

// A copy that lasts until this thread's next call of this function. NULL if memory ran out.
const char *result_string(struct text text);

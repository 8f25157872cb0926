// Ending writers' text, so that what leaves unfinished leaves in the order in which it came.
#pragma once

#include "output/queue_state.h"

// Carries out the `ending` of every writer.
void ending_apply(struct queue_call *call);

// Writes all text as it is. It needs no engine and no memory, and changes nothing that matters.
void ending_dump(struct queue_call *call);

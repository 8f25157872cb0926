// What the calls of quiet.h need of the output path.
#pragma once

#include "engine/workspace.h"

// Has every thread's unfinished text judged by the rules that are in force.
void barrier_all(void);

// The calling thread's, or NULL if the shim is off or memory ran out.
struct workspace *thread_workspace(void);

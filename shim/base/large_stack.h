// Compiling a regex needs more stack than an application's 16 KB thread has.
#pragma once

#include <stdbool.h>

// Calls job(argument) on a temporary stack, with signals blocked. False if it could not.
bool large_stack_call(void (*job)(void *), void *argument);

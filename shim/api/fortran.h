// gfortran's runtime has buffers of its own for stdout and stderr when they are regular files.
#pragma once

#include <stdbool.h>

// Flushes them, in every copy of the runtime: Python's wheels each bring their own.
void fortran_flush(void);

// Whether this thread is in fortran_flush, where the stack does not show who printed the text.
bool fortran_is_flushing(void);

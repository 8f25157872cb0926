// gfortran's runtime has buffers of its own for stdout and stderr when they are regular files.
#pragma once

// Flushes them, in every copy of the runtime: Python's wheels each bring their own.
void fortran_flush(void);

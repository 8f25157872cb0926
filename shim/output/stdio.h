// Text on its way into a FILE on a watched descriptor. stdio_write chooses the route of each call.
#pragma once

#include "base/text.h"

#include <stdint.h>
#include <stdio.h>

enum locking {
    LOCKING,
    NOT_LOCKING, // one of the _unlocked functions
};

// Does what fwrite would. Returns how much was written; errno says why if that is not all.
size_t stdio_write(FILE *file, struct text text, uintptr_t return_address, enum locking locking);

// stdio_write's first route, for short text in a process with one thread. It calls nothing, so a
// hook that tries it first has no registers to save. It takes any FILE; false means that nothing
// was done.
bool stdio_grow_piece_alone(FILE *file, struct text text);

// Inline putc_unlocked stores bytes in the buffer without calling a hook. These filter such bytes.
enum inline_text {
    BY_UNKNOWN_CODE, // before flockfile, or before libc prints
    BY_CALLER,       // at funlockfile, or after libc has printed
    AT_OVERFLOW,     // the same, in a call at which the thread may be cancelled
};
void stdio_filter_inline_text(FILE *file, enum inline_text which);

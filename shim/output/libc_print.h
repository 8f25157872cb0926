// For calls in which libc itself prints to a FILE, perhaps in pieces: perror, warn, and all wide
// text, which libc converts. The pieces are filtered together.
#pragma once

#include "output/flush.h"

enum libc_prints {
    LIBC_PRINTS_MESSAGE,
    LIBC_PRINTS_PERROR,
    LIBC_PRINTS_WIDE_TEXT,
    LIBC_PRINTS_WIDE_TEXT_UNLOCKED,
};

struct libc_print {
    bool is_watched;
    bool needs_lock; // at the end
    struct guard guard;
    struct libc_output output;
};

// Call these around libc's function. Neither changes errno, unless a write fails: the second then
// returns false.
void libc_print_begin(struct libc_print *print, FILE *file, enum libc_prints what);
bool libc_print_end(struct libc_print *print);

// A fast path. Whether one more wide character can be left in the FILE's buffer without those two.
bool libc_print_can_leave_character(FILE *file);

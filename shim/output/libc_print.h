// Around a call in which libc itself prints to a FILE, perhaps in pieces: they are filtered
// together. Neither function changes errno, unless a write fails.
#pragma once

#include "output/flush.h"

enum libc_prints {
    LIBC_PRINTS_MESSAGE,
    LIBC_PRINTS_PERROR,
    LIBC_PRINTS_WIDE_TEXT,
};

struct libc_print {
    bool is_watched;
    struct call call;
    struct flush flush;
};

void libc_print_begin(struct libc_print *print, FILE *file, enum libc_prints what);
// False if a write failed.
bool libc_print_end(struct libc_print *print);

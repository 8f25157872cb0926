// Most text is a piece of a line, a line that no rule could match, or one that is simply dropped.
// These do with such text what output/buffered.c would, in fewer steps. If they return false,
// nothing is done.
#pragma once

#include "base/alone.h"
#include "output/guard.h"
#include "output/segments.h"

// For any text that is not empty. The call has locked the FILE.
bool fast_path_add(struct call *call, FILE *file, struct text text);

// Lets the thread go on with its piece by fast_path_continue, if that is the last in the buffer.
void fast_path_allow_continuing(struct segments *runs, struct watch watch, pid_t tid);

// It needs no call: like libc's own putc, it leaves all in order after every step.
bool fast_path_continue(FILE *file, struct text text);

__attribute__((always_inline)) static inline bool fast_path_append(struct segments *runs, FILE *file,
                                                                  struct text text) {
    if (runs->open_end != file_end(file) || short_text_has_newline(text) ||
        !file_append(file, text)) {
        return false;
    }
    runs->open_end = file_end(file);
    return true;
}

// The same for short text in a lone thread. It calls nothing, so that a hook which tries it first
// has no registers to save. It takes any FILE, and any length.
__attribute__((always_inline)) static inline bool fast_path_continue_alone(FILE *file,
                                                                          struct text text) {
    struct segments *runs = segments_find(file);
    return runs != NULL && text.length - 1 < MAX_SHORT_TEXT_LENGTH && thread_is_alone() &&
           fast_path_append(runs, file, text);
}

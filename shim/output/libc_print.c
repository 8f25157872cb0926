#include "output/libc_print.h"

#include "output/stdio.h"
#include "output/startup.h"

// A message takes other locks before its FILE's, so that one must not be taken ahead of them.
void libc_print_begin(struct libc_print *print, FILE *file, enum libc_prints what) {
    print->is_watched = is_watched(file_descriptor(file)) && !call_is_under_way();
    if (!print->is_watched) {
        return;
    }
    buffered_catch_up(file, false);
    call_begin(&print->call);
    if (what == LIBC_PRINTS_WIDE_TEXT) {
        call_lock_file(&print->call, file);
    }
    print->call.file = file;
    print->flush = (struct flush){MORE_FOLLOWS, .is_perror = what == LIBC_PRINTS_PERROR};
    call_enter_libc(&print->call, &print->flush);
}

// Wide text is converted only when it is flushed, and must be filtered while its printer is known.
bool libc_print_end(struct libc_print *print) {
    if (!print->is_watched) {
        return true;
    }
    struct call *call = &print->call;
    FILE *file = call->file;
    call->saved_errno = errno;
    call_leave_libc(call);
    if (call->locked_file == NULL) {
        call_lock_file(call, file);
    }
    const bool is_wide = file_is_wide(file);
    const bool is_early = is_wide && !file_is_unbuffered(file) && !file_is_line_buffered(file);
    const bool is_written = !is_wide || flush_all(call, is_early ? EARLY : MORE_FOLLOWS);
    call_end(call, is_written ? 0 : errno);
    buffered_catch_up(file, true);
    if (!is_early) {
        enqueue_note_flush(file_descriptor(file));
    }
    return is_written;
}

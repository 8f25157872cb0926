// Flushing, locking and closing a FILE. What libc flushes by itself is seen in output/flush.c.
#include "output/stdio.h"
#include "hooks/export.h"
#include "output/barrier.h"
#include "output/enqueue.h"
#include "output/finish.h"
#include "output/segments.h"
#include "output/startup.h"
#include "process/process.h"

// Some of what the application takes to be in the buffer may be in the queue. The application may
// have closed and freed what `stdout` and `stderr` point to.
static int flush_with_libc(int (*flush)(FILE *), FILE *file) {
    const int result = flush(file);
    if (result != 0 || !process.is_active) {
        return result;
    }
    const int error = file != NULL
                          ? enqueue_note_flush(file_descriptor(file))
                          : enqueue_note_flush(STDERR_FILENO) ?: enqueue_note_flush(STDOUT_FILENO);
    if (error == 0) {
        return 0;
    }
    if (file != NULL) {
        file_note_error(file);
    }
    errno = error;
    return EOF;
}

int fflush(FILE *file) {
    return flush_with_libc(real()->fflush, file);
}

int fflush_unlocked(FILE *file) {
    return flush_with_libc(real()->fflush_unlocked, file);
}

// Between these two, what appears in the buffer is the calling code's.
void flockfile(FILE *file) {
    real()->flockfile(file);
    if (is_watched_file(file)) {
        stdio_filter_inline_text(file, BY_UNKNOWN_CODE);
    }
}

void funlockfile(FILE *file) {
    if (is_watched_file(file)) {
        stdio_filter_inline_text(file, BY_CALLER);
    }
    real()->funlockfile(file);
}

// The shim has to see the standard descriptors as they were inherited.
static int prepare_to_close(FILE *file, int fd) {
    if (fd <= STDERR_FILENO) {
        startup_ensure();
    }
    return finish_file(file);
}

int fclose(FILE *file) {
    const int fd = file_descriptor(file);
    if (fd < 0) {
        return real()->fclose(file);
    }
    const int flush_error = prepare_to_close(file, fd);
    const int error = barrier_close((unsigned)fd, (unsigned)fd) ?: flush_error;
    finish_reports_before_closing(fd);
    const int result = real()->fclose(file);
    fd_note_closed((unsigned)fd, (unsigned)fd);
    errno = error != 0 ? error : errno;
    return error != 0 ? EOF : result;
}

static FILE *reopen_with(__typeof__(freopen) *reopen, const char *path, const char *mode,
                         FILE *file) {
    const int fd = file_descriptor(file);
    if (fd >= 0) {
        prepare_to_close(file, fd);
        barrier_replace((unsigned)fd, (unsigned)fd);
    }
    FILE *result = reopen(path, mode, file);
    if (fd >= 0) {
        fd_note_closed((unsigned)fd, (unsigned)fd);
    }
    if (result != NULL) {
        fd_invalidate(file_descriptor(result));
        fd_note_redirected(file_descriptor(result));
    }
    return result;
}

FILE *freopen(const char *path, const char *mode, FILE *file) {
    return reopen_with(real()->freopen, path, mode, file);
}

FILE *freopen64(const char *path, const char *mode, FILE *file) {
    return reopen_with(real()->freopen64, path, mode, file);
}

void __fpurge(FILE *file) {
    struct segments *record = segments_find(file);
    if (record != NULL) {
        segments_clear(record);
    }
    real()->__fpurge(file);
}

// Flushing, locking and closing a FILE. What libc flushes by itself is seen in streams/flush.c.
#include "hooks/export.h"
#include "release/barriers.h"
#include "streams/buffered.h"
#include "streams/finish.h"
#include "streams/startup.h"

// Some of what the application takes to be in the buffer may be in the queue.
static int flushed(FILE *file, int result) {
    const int error = result == 0 && is_watched(file_descriptor(file))
                          ? delivery_note_flush(file_descriptor(file))
                          : 0;
    if (error == 0) {
        return result;
    }
    file_note_error(file);
    errno = error;
    return EOF;
}

static int flush_with_libc(int (*flush)(FILE *), FILE *file) {
    const int result = flush(file);
    return file != NULL ? flushed(file, result) : flushed(stdout, flushed(stderr, result));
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
        buffered_catch_up(file, false);
    }
}

void funlockfile(FILE *file) {
    if (is_watched_file(file)) {
        buffered_catch_up(file, true);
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
    watch_note_closed((unsigned)fd, (unsigned)fd);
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
        watch_note_closed((unsigned)fd, (unsigned)fd);
    }
    if (result != NULL) {
        watch_doubt(file_descriptor(result));
        watch_note_redirected(file_descriptor(result));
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
    struct runs *runs = runs_find(file);
    if (runs != NULL) {
        runs_forget(runs, SIZE_MAX);
    }
    real()->__fpurge(file);
}

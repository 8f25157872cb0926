// Flushing, closing, seeking and otherwise managing a FILE.
#include "hooks/export.h"
#include "streams/barriers.h"
#include "streams/buffered.h"
#include "streams/position.h"
#include "streams/startup.h"

_Static_assert(sizeof(off_t) == sizeof(off64_t) && sizeof(long) == sizeof(off_t),
               "the plain and 64-bit forms of each call are taken to be the same");

// glibc's list of all FILEs.
extern FILE *_IO_iter_begin(void);
extern void _IO_list_lock(void);
extern void _IO_list_unlock(void);

// libc's own walk would also write the lines that other threads have begun.
static int flush_all(void) {
    if (threads_first() == NULL) {
        return real()->fflush(NULL);
    }
    int result = 0;
    int cancel_state = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    _IO_list_lock();
    for (FILE *file = _IO_iter_begin(); file != NULL; file = file->_chain) {
        const bool has_output = files_find(file) != NULL || real()->__fpending(file) > 0;
        if (has_output && __fwriting(file) && buffered_flush(file) != 0) {
            result = EOF;
        }
    }
    _IO_list_unlock();
    pthread_setcancelstate(cancel_state, NULL);
    return result;
}

int fflush(FILE *file) {
    if (file == NULL) {
        return flush_all();
    }
    return is_watched_file(file) ? buffered_flush(file) : real()->fflush(file);
}

int fflush_unlocked(FILE *file) {
    if (file == NULL) {
        return flush_all();
    }
    return is_watched_file(file) ? buffered_flush(file) : real()->fflush_unlocked(file);
}

int fcloseall(void) {
    const int result = flush_all();
    return real()->fcloseall() | result;
}

void flockfile(FILE *file) {
    real()->flockfile(file);
    buffered_claim(file);
}

// Returns 0, or the errno value of a failure to write held text.
static int prepare_to_close(FILE *file, int fd) {
    if (fd >= 0 && fd <= STDERR_FILENO) {
        startup_ensure();
    }
    const int file_error = barrier_file(file);
    const int descriptor_error = fd >= 0 ? barrier_close((unsigned)fd, (unsigned)fd) : 0;
    return file_error != 0 ? file_error : descriptor_error;
}

static void forget(const FILE *file) {
    struct known_file *known = files_find(file);
    if (known != NULL) {
        files_remove(known);
    }
}

static int descriptor_of(const FILE *file) {
    return file != NULL && (file->_flags & FILE_HAS_DESCRIPTOR) != 0 ? file->_fileno : -1;
}

static int close_with(int (*close_file)(FILE *), FILE *file) {
    const int fd = descriptor_of(file);
    if (fd < 0) {
        return close_file(file);
    }
    const int error = prepare_to_close(file, fd);
    barrier_summary_before_closing(fd);
    forget(file);
    const int result = close_file(file);
    watch_note_closed((unsigned)fd, (unsigned)fd);
    if (error != 0) {
        errno = error;
        return EOF;
    }
    return result;
}

int fclose(FILE *file) {
    return close_with(real()->fclose, file);
}

int pclose(FILE *file) {
    return close_with(real()->pclose, file);
}

static FILE *reopen_with(__typeof__(freopen) *reopen, const char *path, const char *mode,
                         FILE *file) {
    const int fd = descriptor_of(file);
    prepare_to_close(file, fd);
    forget(file);
    FILE *result = reopen(path, mode, file);
    if (fd >= 0) {
        watch_note_closed((unsigned)fd, (unsigned)fd);
    }
    if (result != NULL) {
        watch_doubt(result->_fileno);
        watch_note_redirected(result->_fileno);
    }
    return result;
}

FILE *freopen(const char *path, const char *mode, FILE *file) {
    return reopen_with(real()->freopen, path, mode, file);
}

FILE *freopen64(const char *path, const char *mode, FILE *file) {
    return reopen_with(real()->freopen64, path, mode, file);
}

// For the calls in which libc flushes by itself.
static void flush_if_known(FILE *file) {
    if (files_find(file) != NULL) {
        buffered_flush(file);
    }
}

int setvbuf(FILE *file, char *buffer, int mode, size_t size) {
    if (buffer != NULL || mode == _IONBF) {
        flush_if_known(file);
    }
    return real()->setvbuf(file, buffer, mode, size);
}

void setbuffer(FILE *file, char *buffer, size_t size) {
    flush_if_known(file);
    real()->setbuffer(file, buffer, size);
}

void setbuf(FILE *file, char *buffer) {
    flush_if_known(file);
    real()->setbuffer(file, buffer, BUFSIZ);
}

static void prepare_to_seek(FILE *file) {
    if (files_find(file) != NULL) {
        buffered_flush(file);
        barrier_bypass(file->_fileno);
    }
}

static int seek(FILE *file, off64_t offset, int whence) {
    prepare_to_seek(file);
    return real()->fseeko64(file, offset, whence);
}

int fseek(FILE *file, long offset, int whence) {
    return seek(file, offset, whence);
}

int fseeko(FILE *file, off_t offset, int whence) {
    return seek(file, offset, whence);
}

int fseeko64(FILE *file, off64_t offset, int whence) {
    return seek(file, offset, whence);
}

void rewind(FILE *file) {
    seek(file, 0, SEEK_SET);
    clearerr(file);
}

int fsetpos(FILE *file, const fpos_t *position) {
    prepare_to_seek(file);
    return real()->fsetpos64(file, (const fpos64_t *)position);
}

int fsetpos64(FILE *file, const fpos64_t *position) {
    prepare_to_seek(file);
    return real()->fsetpos64(file, position);
}

static off64_t held_for(const FILE *file) {
    return (off64_t)(position_flushed(file_descriptor(file)) + position_unflushed(file));
}

static off64_t tell(FILE *file) {
    const off64_t position = real()->ftello64(file);
    return position < 0 ? position : position + held_for(file);
}

long ftell(FILE *file) {
    return tell(file);
}

off_t ftello(FILE *file) {
    return tell(file);
}

off64_t ftello64(FILE *file) {
    return tell(file);
}

static int get_position(FILE *file, fpos64_t *position) {
    const int result = real()->fgetpos64(file, position);
    if (result == 0) {
        position->__pos += held_for(file);
    }
    return result;
}

int fgetpos(FILE *file, fpos_t *position) {
    return get_position(file, (fpos64_t *)position);
}

int fgetpos64(FILE *file, fpos64_t *position) {
    return get_position(file, position);
}

size_t __fpending(FILE *file) {
    return real()->__fpending(file) + position_unflushed(file);
}

void __fpurge(FILE *file) {
    position_discard_unflushed(file);
    real()->__fpurge(file);
}

// ThreadSanitizer cannot see a FILE's lock, which is inside libc. Preloaded after the shim, these
// functions tell it.
#include <sanitizer/tsan_interface.h>
#include <stdio.h>

int _IO_fflush(FILE *stream);
void _IO_flockfile(FILE *stream);
int _IO_ftrylockfile(FILE *stream);
void _IO_funlockfile(FILE *stream);

void flockfile(FILE *stream) {
    _IO_flockfile(stream);
    __tsan_acquire(stream);
}

int ftrylockfile(FILE *stream) {
    int result = _IO_ftrylockfile(stream);
    if (result == 0) {
        __tsan_acquire(stream);
    }
    return result;
}

void funlockfile(FILE *stream) {
    __tsan_release(stream);
    _IO_funlockfile(stream);
}

int fflush(FILE *stream) {
    FILE *locked = stream != NULL ? stream : stdout;
    flockfile(locked);
    int result = _IO_fflush(stream);
    funlockfile(locked);
    return result;
}

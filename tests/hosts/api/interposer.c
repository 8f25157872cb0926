// Another preload. It turns * into #, and looks for the next `write` anew in every call.
#include <dlfcn.h>
#include <unistd.h>

ssize_t write(int fd, const void *bytes, size_t size) {
    __typeof__(write) *next = dlsym(RTLD_NEXT, "write");
    char copy[size + 1];
    for (size_t i = 0; i < size; i++) {
        const char byte = ((const char *)bytes)[i];
        copy[i] = (char)(byte == '*' ? '#' : byte);
    }
    return next(fd, copy, size);
}

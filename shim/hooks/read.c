// Reading, after a barrier. What comes from another filtered process is noted: see
// output/forwarded.h.
#include "hooks/export.h"
#include "output/barrier.h"
#include "output/forwarded.h"

ssize_t read(int fd, void *out, size_t size) {
    barrier_read(fd);
    return forwarded_note_read(fd, out, real()->read(fd, out, size));
}

ssize_t __read_chk(int fd, void *out, size_t size, size_t capacity) {
    barrier_read(fd);
    return forwarded_note_read(fd, out, real()->__read_chk(fd, out, size, capacity));
}

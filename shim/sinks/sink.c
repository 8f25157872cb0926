#include "sinks/sink.h"

#include "base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum {
    MAX_WAIT_MS = 4 * SINK_TIMEOUT_MS // for room that keeps going to other writers
};

// Applications count on getting the lowest numbers, and shells on using 3 to 9 and 255.
static const int PREFERRED_FLOORS[] = {512, 32, 3};

static int copy_out_of_the_way(int fd) {
    int copy = -1;
    for (size_t i = 0; copy < 0 && i < sizeof PREFERRED_FLOORS / sizeof *PREFERRED_FLOORS; i++) {
        copy = kernel_fcntl(fd, F_DUPFD_CLOEXEC, PREFERRED_FLOORS[i]);
    }
    return copy;
}

static int move_out_of_the_way(int fd) {
    const int copy = fd < PREFERRED_FLOORS[0] ? copy_out_of_the_way(fd) : -1;
    if (copy < 0 && fd > STDERR_FILENO) {
        return fd;
    }
    kernel_close(fd);
    return copy;
}

bool descriptor_adopt(struct own_descriptor *own, int fd) {
    if (fd < 0) {
        return false;
    }
    fd = move_out_of_the_way(fd);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0) {
        errno = EMFILE;
        return false;
    }
    *own = (struct own_descriptor){.is_open = true, .fd = fd, .file = file_id_of(&status)};
    return true;
}

void descriptor_copy(struct own_descriptor *copy, const struct own_descriptor *original) {
    const int fd = copy_out_of_the_way(original->fd);
    *copy = (struct own_descriptor){.is_open = fd >= 0, .fd = fd, .file = original->file};
}

bool descriptor_is_ours(struct own_descriptor *own) {
    own->is_open = own->is_open && kernel_refers_to(own->fd, own->file);
    return own->is_open;
}

void descriptor_close(struct own_descriptor *own) {
    if (descriptor_is_ours(own)) {
        own->is_open = false;
        kernel_close(own->fd);
    }
}

bool sink_await_room(struct sink *sink, int64_t *since_ms) {
    if (sink->is_stalled) {
        return false;
    }
    const int64_t now_ms = clock_monotonic_ms();
    *since_ms = *since_ms != 0 ? *since_ms : now_ms;
    // One more try follows a wait in vain, as a slow reader may have made a little room.
    sink->is_stalled = now_ms - *since_ms > MAX_WAIT_MS ||
                       !kernel_wait_writable(sink->descriptor.fd, SINK_TIMEOUT_MS);
    return true;
}

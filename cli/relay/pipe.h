// Descriptors of the command's own: above the standard numbers, even where one of those is closed,
// and closed by exec.
#pragma once

#include <fcntl.h>
#include <stdbool.h>
#include <unistd.h>

static inline int pipe_move_up(int fd) {
    const int moved = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(fd);
    return moved;
}

static inline bool pipe_open(int *reader, int *writer) {
    int ends[2];
    if (pipe(ends) != 0) {
        return false;
    }
    *reader = pipe_move_up(ends[0]);
    *writer = pipe_move_up(ends[1]);
    return true;
}

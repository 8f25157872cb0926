#include "cli/relay/descriptors.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static int move_up(int fd) {
    const int moved = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(fd);
    return moved;
}

bool descriptors_open_pipe(int *reader, int *writer) {
    int ends[2];
    if (pipe(ends) != 0) {
        return false;
    }
    *reader = move_up(ends[0]);
    *writer = move_up(ends[1]);
    return *reader >= 0 && *writer >= 0;
}

void descriptors_release(int fd) {
    const int null = fd <= STDERR_FILENO ? open("/dev/null", O_RDWR | O_CLOEXEC) : -1;
    if (null < 0) {
        close(fd);
    } else if (null != fd) {
        dup3(null, fd, O_CLOEXEC);
        close(null);
    }
}

void descriptors_release_inherited(bool (*is_needed)(int fd)) {
    DIR *list = opendir("/proc/self/fd");
    if (list == NULL) {
        return;
    }
    for (const struct dirent *entry; (entry = readdir(list)) != NULL;) {
        const int fd = *entry->d_name != '.' ? (int)strtol(entry->d_name, NULL, 10) : -1;
        // All that this program opens has FD_CLOEXEC, and nothing that survived an exec has.
        if (fcntl(fd, F_GETFD) == 0 && (is_needed == NULL || !is_needed(fd))) {
            descriptors_release(fd);
        }
    }
    closedir(list);
}

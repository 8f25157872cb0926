#include "cli/relay/descriptors.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

// Puts a placeholder into each closed standard descriptor, so that no new file takes its number.
// Like a closed descriptor, it cannot be read or written, and a program that is started lacks it.
static void reserve_standard_numbers(void) {
    int fd = 0;
    while (fd >= 0 && fd <= STDERR_FILENO) {
        fd = open("/", O_PATH | O_CLOEXEC);
    }
    close(fd);
}

bool descriptors_open_pipe(struct pipe_ends *ends) {
    reserve_standard_numbers();
    int both[2] = {-1, -1};
    const bool is_open = pipe2(both, O_CLOEXEC) == 0;
    *ends = (struct pipe_ends){both[0], both[1]};
    return is_open;
}

// All that this program opens has FD_CLOEXEC, and nothing that survived an exec has.
bool descriptors_is_inherited(int fd) {
    return fcntl(fd, F_GETFD) == 0;
}

void descriptors_release(int fd) {
    close(fd);
    reserve_standard_numbers();
}

void descriptors_release_inherited(bool (*is_needed)(int fd)) {
    DIR *list = opendir("/proc/self/fd");
    if (list == NULL) {
        return;
    }
    for (const struct dirent *entry; (entry = readdir(list)) != NULL;) {
        const int fd = *entry->d_name != '.' ? (int)strtol(entry->d_name, NULL, 10) : -1;
        if (descriptors_is_inherited(fd) && (is_needed == NULL || !is_needed(fd))) {
            descriptors_release(fd);
        }
    }
    closedir(list);
}

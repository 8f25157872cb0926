#include "cli/relay/activation.h"

#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    FIRST_SOCKET = 3
};

static long number_in(const char *variable) {
    return strtol(getenv(variable) ?: "", NULL, 10);
}

static bool readdress(const char *variable, pid_t parent) {
    char own[16];
    snprintf(own, sizeof own, "%d", getpid());
    return number_in(variable) == parent && setenv(variable, own, 1) == 0;
}

void activation_inherit(pid_t parent) {
    if (readdress("LISTEN_PID", parent)) {
        unsetenv("LISTEN_PIDFDID"); // an optional second proof of who is meant
    }
    readdress("WATCHDOG_PID", parent);
    readdress("SYSTEMD_EXEC_PID", parent);
}

void activation_close_sockets(void) {
    const long count = number_in("LISTEN_PID") == getpid() ? number_in("LISTEN_FDS") : 0;
    // If the count is too high, this stops at the first number that was not inherited.
    for (int fd = FIRST_SOCKET; fd - FIRST_SOCKET < count && fcntl(fd, F_GETFD) == 0; fd++) {
        close(fd);
    }
}

// A service for check-systemd. It prints three lines each tenth of a second, feeds systemd's
// watchdog, and after SIGTERM says how many of those it got in half a second.
// Like sd_listen_fds and sd_watchdog_enabled, it heeds only the variables that name its PID.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static volatile sig_atomic_t terms;

static void count(int signal) {
    (void)signal;
    terms++;
}

static void notify(const char *message) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", getenv("NOTIFY_SOCKET") ?: "");
    if (*address.sun_path != '\0') {
        const int manager = socket(AF_UNIX, SOCK_DGRAM, 0);
        sendto(manager, message, strlen(message), 0, (struct sockaddr *)&address, sizeof address);
        close(manager);
    }
}

static int is_named_by(const char *variable) {
    return strtol(getenv(variable) ?: "", NULL, 10) == getpid();
}

int main(void) {
    signal(SIGTERM, count);
    setlinebuf(stdout);
    if (is_named_by("LISTEN_PID") && listen(3, 1) == 0) {
        puts("has the socket");
    }
    notify("READY=1");
    while (terms == 0) {
        printf("NOISE of %d\nchatter\nserved\n", getpid());
        if (is_named_by("WATCHDOG_PID")) {
            notify("WATCHDOG=1");
        }
        usleep(100000);
    }
    usleep(500000);
    printf("stopped by %d SIGTERM\n", terms);
    return 0;
}

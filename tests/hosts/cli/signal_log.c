// usage: signal_log [own_group]
// Prints a line for each SIGTERM, SIGINT or SIGRTMIN, until SIGRTMIN+2, which comes after those.
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv) {
    (void)argv;
    if (argc > 1) {
        setpgid(0, 0);
    }
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGINT);
    sigaddset(&wanted, SIGTERM);
    sigaddset(&wanted, SIGRTMIN);
    sigaddset(&wanted, SIGRTMIN + 2);
    sigprocmask(SIG_BLOCK, &wanted, NULL);
    setlinebuf(stdout);
    puts("ready");
    for (int signal = 0; sigwait(&wanted, &signal) == 0 && signal != SIGRTMIN + 2;) {
        puts(signal == SIGTERM ? "TERM" : signal == SIGINT ? "INT" : "RTMIN");
    }
    return 0;
}

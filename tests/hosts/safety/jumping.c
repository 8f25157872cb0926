// Writes numbered words while a timer's signal handler keeps jumping out of write, as POSIX allows.
// Each word is tried once. The file `accepted` gets one byte for each: 'y' if its write returned.
// The argument is the size for a stdout that is a pipe.
#include <setjmp.h>
#include <signal.h>
#include <sys/time.h>

#include "host.h"

enum {
    WORDS = 60000,
    WORD_SIZE = 8,
    WORDS_IN_LINE = 3,
    TIMER_MICROSECONDS = 200,
};

static sigjmp_buf next_word;
static char words[WORDS][WORD_SIZE + 1];
static volatile char accepted[WORDS];
static volatile int tried;

static void jump_to_next_word(int number) {
    siglongjmp(next_word, 1);
}

int main(int argc, char **argv) {
    fcntl(STDOUT_FILENO, F_SETPIPE_SZ, atoi(argv[1]));
    for (int i = 0; i < WORDS; i++) {
        snprintf(words[i], sizeof words[i], "<%05d>%c", i, i % WORDS_IN_LINE == 0 ? '\n' : ' ');
    }
    write_text(STDOUT_FILENO, "NOISE\n");
    signal(SIGALRM, jump_to_next_word);
    if (sigsetjmp(next_word, true) == 0) {
        const struct timeval period = {.tv_usec = TIMER_MICROSECONDS};
        setitimer(ITIMER_REAL, &(struct itimerval){period, period}, NULL);
    }
    while (tried < WORDS) {
        int word = tried++;
        if (write(STDOUT_FILENO, words[word], WORD_SIZE) == WORD_SIZE) {
            accepted[word] = 'y';
        }
    }
    signal(SIGALRM, SIG_IGN);
    return write(creat("accepted", 0600), (const char *)accepted, WORDS) != WORDS;
}

// Prints what would make a careless filter run out of memory or time, and then a line of noise.
#include <sys/resource.h>

#include "scenarios.h"

enum {
    CHUNK = 64 * 1024,
    ENDLESS_LINE_CHUNKS = 3200,
    ENDLESS_BLOCK_LINES = 1000000,
    NESTED_BLOCKS = 20000,
    HARD_LINES = 20,
};

// The third argument multiplies the size.
static int scale = 1;

static const char *run_of(char letter, size_t size) {
    static char text[CHUNK + 1];
    memset(text, letter, size);
    text[size] = '\0';
    return text;
}

static void print_by(const char *way, const char *text) {
    if (strcmp(way, "write") == 0) {
        write_text(STDOUT_FILENO, text);
    } else {
        fputs(text, stdout);
    }
}

// It starts as noise, but a line of this size passes unfiltered.
static void endless_line(const char *way) {
    print_by(way, "DROPPED IF SHORT ");
    const char *chunk = run_of('x', CHUNK);
    for (int i = 0; i < scale * ENDLESS_LINE_CHUNKS; i++) {
        print_by(way, chunk);
    }
    print_by(way, "\n");
}

static void endless_block(const char *way) {
    print_by(way, "begin\n");
    const char *filling = run_of('x', 80);
    for (int number = 0; number < scale * ENDLESS_BLOCK_LINES; number++) {
        printf("%s %d\n", filling, number);
    }
}

static void nested_blocks(const char *way) {
    for (int number = 0; number < scale * NESTED_BLOCKS; number++) {
        print_numbered_line(way, "begin", number);
    }
    for (int number = 0; number < scale * NESTED_BLOCKS; number++) {
        print_numbered_line(way, "end", number);
    }
}

static void runs_of_a(const char *way) {
    for (int line = 0; line < scale * HARD_LINES; line++) {
        size_t step = line % HARD_LINES;
        print_by(way, run_of('a', 50 + step * step * 100));
        print_by(way, "!\n");
    }
}

// The line has the y, so that the prefilter cannot rule it out, but too early for a match.
static void runs_of_x(const char *way) {
    for (int line = 0; line < scale * HARD_LINES; line++) {
        print_by(way, "y");
        print_by(way, run_of('x', CHUNK));
        print_by(way, "\n");
    }
}

// Both would be dropped, if the shim could get the memory to hold them.
static void no_memory(const char *way) {
    print_by(way, "first\n");
    require(setrlimit(RLIMIT_DATA, &(struct rlimit){1, 1}) == 0, "setrlimit");
    print_by(way, "begin ");
    for (int i = 0; i < 8; i++) {
        print_by(way, run_of('x', CHUNK));
    }
    print_by(way, "\nend\nbegin\n");
    for (int line = 0; line < 8 * 1024; line++) {
        print_by(way, run_of('x', 80));
        print_by(way, "\n");
    }
    print_by(way, "end\n");
}

static const Scenario scenarios[] = {
    {"endless_line", endless_line},
    {"endless_block", endless_block},
    {"nested_blocks", nested_blocks},
    {"runs_of_a", runs_of_a},
    {"runs_of_x", runs_of_x},
    {"no_memory", no_memory},
    {NULL, NULL},
};

int main(int argc, char **argv) {
    scale = argc > 3 ? (int)strtol(argv[3], NULL, 10) : 1;
    int status = play_scenario(argc, argv, scenarios);
    fflush(stdout);
    if (getenv("WITH_NOISE") != NULL) {
        write_text(STDOUT_FILENO, "NOISE\n");
    }
    return status;
}

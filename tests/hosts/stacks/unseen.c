// Output that makes the shim probe memory and change stacks, neither of which may show.
#include <fcntl.h>
#include <sys/mman.h>

#include "tests/hosts/safety/scenarios.h"

static const char TEXT[] = "NOISE\nkept\n";

// The file holds TEXT.
static void write_mapping(const char *path) {
    char *bytes =
        mmap(NULL, strlen(TEXT), PROT_READ | PROT_WRITE, MAP_SHARED, open(path, O_RDWR), 0);
    require(bytes != MAP_FAILED && write(STDOUT_FILENO, bytes, strlen(TEXT)) > 0, "a mapping");
}

// The byte before the text is never set.
static void *print_from_heap(void *unused) {
    char *block = malloc(1 + sizeof TEXT);
    require(block != NULL, "memory");
    memcpy(block + 1, TEXT, sizeof TEXT);
    require(write(STDOUT_FILENO, block + 1, strlen(TEXT)) > 0, "write");
    free(block);
    return unused;
}

// The shim's large stack is then mapped next to the thread's.
static void print_in_thread(const char *unused) {
    (void)unused;
    pthread_join(start_thread(print_from_heap, NULL), NULL);
}

int main(int argc, char **argv) {
    static const Scenario scenarios[] = {
        {"write_mapping", write_mapping},
        {"print_in_thread", print_in_thread},
        {NULL, NULL},
    };
    return play_scenario(argc, argv, scenarios);
}

// Prints a line through each kind of slot that a library can have for a function of libc's.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int (*writable_pointer)(const char *) = puts;
int (*const sealed_pointer)(const char *) = puts;

__attribute__((constructor)) static void greet(void) {
    const char *greeting = getenv("GREETING");
    if (greeting != NULL) {
        dprintf(STDOUT_FILENO, "%s\n", greeting);
    }
}

void vendor_print(const char *text) {
    int (*const volatile *sealed)(const char *) = &sealed_pointer;
    int (*volatile taken)(const char *) = puts;
    char line[100];
    printf("%s\n", text);
    writable_pointer(text);
    (*sealed)(text);
    taken(text);
    fflush(stdout);
    if (write(STDOUT_FILENO, line, (size_t)snprintf(line, sizeof line, "%s\n", text)) < 0) {
        abort();
    }
}

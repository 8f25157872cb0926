// A library that prints by itself, as libavutil does for libavcodec.
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void print_by_stdio(const char *text) {
    printf("%s\n", text);
}

void print_by_write(const char *text) {
    if (write(STDOUT_FILENO, text, strlen(text)) < 0 || write(STDOUT_FILENO, "\n", 1) < 0) {
        _exit(1);
    }
}

void begin_line(const char *text) {
    printf("%s ", text);
}

void unbuffer(const char *unused) {
    (void)unused;
    setvbuf(stdout, NULL, _IONBF, 0);
}

void sleep_ms(const char *text) {
    usleep(1000 * (useconds_t)atoi(text));
}

void fail_assertion(const char *text) {
    assert(text == NULL);
}

// The host prints, while this library is further out on the stack.
void call_back(void (*print)(const char *text), const char *text) {
    print(text);
}

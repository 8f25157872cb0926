// Hands each line of its input to a library, which logs it through this program's callback.
#include <stdio.h>

void call_back(void (*print)(const char *text), const char *text);

static void print(const char *text) {
    fputs(text, stdout);
}

int main(void) {
    char line[1024];
    while (fgets(line, sizeof line, stdin) != NULL) {
        call_back(print, line);
    }
    return 0;
}

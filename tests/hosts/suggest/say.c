// A library that prints what it is given. Each function uses what its last call returns, as a tail
// call would hide the library.
#include <stdio.h>

int say(const char *text);
int say_on_stdout(const char *text);
int say_through(void (*log)(const char *text), const char *text);

int say(const char *text) {
    return fputs(text, stderr) >= 0;
}

int say_on_stdout(const char *text) {
    return fputs(text, stdout) >= 0 && fflush(stdout) == 0;
}

int say_through(void (*log)(const char *text), const char *text) {
    log(text);
    return 1;
}

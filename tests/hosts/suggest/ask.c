// ask [LIBRARY TEXT]...
// Has each build of say.c print its text to stderr. With "-" for LIBRARY it prints the text itself.
// $TIMES repeats all of that.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef int say_function(const char *text);

static int say_itself(const char *text) {
    return fputs(text, stderr) >= 0;
}

int main(int argc, char **argv) {
    for (long times = atol(getenv("TIMES") ?: "1"); times > 0; times--) {
        for (int i = 1; i + 1 < argc; i += 2) {
            say_function *say = strcmp(argv[i], "-") == 0
                                    ? say_itself
                                    : (say_function *)dlsym(dlopen(argv[i], RTLD_NOW), "say");
            if (say == NULL || !say(argv[i + 1])) {
                return 2;
            }
        }
    }
    return 0;
}

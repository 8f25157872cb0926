// ask [LIBRARY TEXT]...
// Has each build of say.c print its text to stderr. With "-" for LIBRARY it prints the text itself.
// With "sleep" it waits for TEXT seconds. $TIMES repeats all of that.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef int say_function(const char *text);

static int say_itself(const char *text) {
    return fputs(text, stderr) >= 0;
}

static int wait_for(const char *seconds) {
    return usleep((useconds_t)(atof(seconds) * 1e6)) == 0;
}

static say_function *function_of(const char *library) {
    if (strcmp(library, "-") == 0) {
        return say_itself;
    }
    if (strcmp(library, "sleep") == 0) {
        return wait_for;
    }
    return (say_function *)dlsym(dlopen(library, RTLD_NOW), "say");
}

int main(int argc, char **argv) {
    for (long times = atol(getenv("TIMES") ?: "1"); times > 0; times--) {
        for (int i = 1; i + 1 < argc; i += 2) {
            say_function *say = function_of(argv[i]);
            if (say == NULL || !say(argv[i + 1])) {
                return 2;
            }
        }
    }
    return 0;
}

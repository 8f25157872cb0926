// Prints a command's output again from inside a library, as mpirun does.
#include <stdio.h>

int forward(const char *prefix, const char *command);

int forward(const char *prefix, const char *command) {
    FILE *output = popen(command, "r");
    if (output == NULL) {
        return 1;
    }
    char line[500];
    while (fgets(line, sizeof line, output) != NULL) {
        printf("%s%s", prefix, line);
    }
    return pclose(output) != 0;
}

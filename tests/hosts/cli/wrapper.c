// Becomes the command that its arguments name. Built static and with musl.
#include <unistd.h>

int main(int count, char **words) {
    return count > 1 ? execvp(words[1], words + 1) : 2;
}

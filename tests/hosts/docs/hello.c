// Built statically and for musl, as programs that cannot load the library.
#include <stdio.h>

int main(void) {
    puts("noise");
    puts("hello");
    return 0;
}

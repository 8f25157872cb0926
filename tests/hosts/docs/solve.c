// Calls a Fortran library that prints.
#include <stdio.h>

void print_by_fortran(const char *text);

int main(void) {
    print_by_fortran("iteration 1");
    puts("solved");
    return 0;
}

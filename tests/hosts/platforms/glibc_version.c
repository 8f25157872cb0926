#include <gnu/libc-version.h>
#include <stdio.h>
#include <sys/utsname.h>

int main(void) {
    struct utsname system;
    uname(&system);
    printf("glibc %s on %s\n", gnu_get_libc_version(), system.machine);
    return 0;
}

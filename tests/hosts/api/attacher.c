// Preloaded in the library's place, this makes every host open it late and attach: see
// TEST_PRELOAD.
#define _GNU_SOURCE 1
#include <dlfcn.h>
#include <stdlib.h>

#include "include/quiet.h"

__attribute__((constructor)) static void attach(void) {
    // Some hosts define a getenv of their own.
    void *library = dlopen(secure_getenv("LIBQUIET"), RTLD_LAZY);
    __typeof__(quiet_start) *start = library != NULL ? dlsym(library, "quiet_start") : NULL;
    if (start == NULL || start("") != 0) {
        abort();
    }
}

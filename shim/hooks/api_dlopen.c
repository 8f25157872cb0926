// A library opened with RTLD_DEEPBIND binds to libc ahead of any preload, unless the shim has
// attached. Few processes open one, and only those pay for attaching.
#include "api/calls.h"
#include "hooks/export.h"

#include <dlfcn.h>

// The loader takes the caller's RUNPATH, $ORIGIN and namespace from the return address, so this
// must end in a jump. The Makefile always optimises this file.
void *dlopen(const char *file, int mode) {
    if ((mode & RTLD_DEEPBIND) != 0) {
        calls_attach_if_possible();
    }
    return real()->dlopen(file, mode);
}

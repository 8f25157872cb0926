// A library opened with RTLD_DEEPBIND binds to libc ahead of any preload, unless the shim has
// attached. Few processes open one, and only those pay for attaching.
#include "attach/attach.h"
#include "hooks/export.h"
#include "output/startup.h"
#include "process/process.h"

#include <dlfcn.h>
#include <errno.h>

// The loader takes the caller's RUNPATH, $ORIGIN and namespace from the return address, so this
// must end in a jump. The Makefile always optimises this file.
void *dlopen(const char *file, int mode) {
    const int saved_errno = errno;
    if ((mode & RTLD_DEEPBIND) != 0 && startup_ensure() && process.is_active) {
        attach();
    }
    errno = saved_errno;
    return real()->dlopen(file, mode);
}

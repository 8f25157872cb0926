#include "base/compat.h"

#include "base/kernel.h"

#include <signal.h>
#include <stdio.h>

#if !__GLIBC_PREREQ(2, 30)
pid_t gettid(void) {
    return (pid_t)kernel_syscall(SYS_gettid);
}
#endif

// strerror and strsignal translate, and so may lock and allocate. The linker warns of these tables,
// but every later glibc keeps them for old binaries.
#if !__GLIBC_PREREQ(2, 32)
const char *strerrordesc_np(int error) {
    return error >= 0 && error < sys_nerr ? sys_errlist[error] : NULL;
}

const char *sigdescr_np(int signal) {
    return signal >= 0 && signal < NSIG ? sys_siglist[signal] : NULL;
}
#endif

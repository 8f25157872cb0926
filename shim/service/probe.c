#include "service/probe.h"

#include "base/environment.h"
#include "base/kernel.h"
#include "base/signals.h"

#include <stdalign.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <sys/wait.h>

// glibc's other name for clone, which the shim does not hook.
int __clone(int (*run)(void *), void *stack, int flags, void *argument, ...);

// The arguments are invalid or empty, so the calls change nothing.
static int try_calls(void *unused) {
    (void)unused;
    static const int COMMANDS[] = {IPC_STAT, IPC_RMID, IPC_INFO, SHM_STAT, SHM_INFO};
    prctl(PR_SET_DUMPABLE, 0, 0, 0, 0); // no core file if the filter kills
    (void)shmget(IPC_PRIVATE, 0, IPC_CREAT | IPC_EXCL | SHM_NORESERVE | 0600);
    shmat(-1, NULL, 0);
    shmat(-1, NULL, SHM_RDONLY);
    shmdt(NULL);
    for (size_t i = 0; i < sizeof COMMANDS / sizeof *COMMANDS; i++) {
        shmctl(-1, COMMANDS[i], NULL);
    }
    madvise(NULL, 0, MADV_DONTDUMP);
    kernel_syscall(SYS_getrandom, NULL, 0, GRND_NONBLOCK);
    kernel_syscall(SYS_geteuid);
    return 0;
}

// The child has no exit signal, so the application gets no SIGCHLD, and its wait calls miss it.
// With SIGSYS blocked, a filter's trap kills the child instead of running the application's
// handler.
static bool child_survives(void) {
    alignas(16) char stack[16 * 1024];
    sigset_t previous;
    signals_block_all(&previous);
    int status = -1;
    const pid_t child = __clone(try_calls, stack + sizeof stack, 0, NULL);
    if (child > 0) {
        kernel_syscall(SYS_wait4, child, &status, __WALL, NULL);
    }
    signals_restore(&previous);
    return status == 0;
}

bool probe_joining_is_safe(void) {
    // An ancestor's shim leaves this word when it sees a filter installed that would kill.
    const char *sandbox = environment_get("QUIET_SANDBOXED");
    if (sandbox != NULL && strcmp(sandbox, "no-shm") == 0) {
        return false;
    }
    return kernel_seccomp_filter_count("/proc/thread-self/status") == 0 || child_survives();
}

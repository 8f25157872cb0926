#include "service/probe.h"

#include "base/environment.h"
#include "base/futex.h"
#include "base/signals.h"
#include "service/configs.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/shm.h>
#include <sys/wait.h>

static const struct timespec CHILD_TIMEOUT = {.tv_sec = 2};

// Runs in the child. The arguments are invalid or empty, so the calls change nothing. The parent
// needs wait4 to learn the result, so that call is tried first, and reported in shared memory.
static void try_calls(_Atomic uint32_t *wait_is_safe) {
    static const int COMMANDS[] = {IPC_STAT, IPC_RMID, IPC_INFO, SHM_STAT, SHM_INFO};
    kernel_syscall(SYS_prctl, PR_SET_DUMPABLE, 0L, 0L, 0L, 0L); // no core file if the filter kills
    kernel_syscall(SYS_wait4, getpid(), NULL, __WALL, NULL);
    *wait_is_safe = true;
    kernel_syscall(SYS_futex, wait_is_safe, FUTEX_WAKE, 1);

    (void)shmget(IPC_PRIVATE, 0, IPC_CREAT | IPC_EXCL | SHM_NORESERVE | 0600);
    shmat(-1, NULL, 0);
    shmat(-1, NULL, SHM_RDONLY);
    shmdt(NULL);
    for (size_t i = 0; i < sizeof COMMANDS / sizeof *COMMANDS; i++) {
        shmctl(-1, COMMANDS[i], NULL);
    }
    madvise(NULL, 0, MADV_DONTDUMP);
    kernel_syscall(SYS_getrandom, NULL, 0L, GRND_NONBLOCK);
    kernel_syscall(SYS_geteuid);
}

// A clone without flags is a fork that runs no atfork handlers and sends no SIGCHLD, and whose
// child the application's wait calls miss.
static bool child_survives(_Atomic uint32_t *wait_is_safe) {
    const long child = kernel_syscall(SYS_clone, 0L, 0L, 0L, 0L, 0L);
    if (child == 0) {
        try_calls(wait_is_safe);
        kernel_syscall(SYS_exit_group, 0);
    }
    if (child < 0) {
        // qemu-user rejects such a clone. The filter is then that of a container around it, which
        // returns errors instead of killing.
        return errno == EINVAL;
    }
    kernel_syscall(SYS_futex, wait_is_safe, FUTEX_WAIT, false, &CHILD_TIMEOUT);
    int status = 0;
    return *wait_is_safe && kernel_syscall(SYS_wait4, child, &status, __WALL, NULL) == child &&
           status == 0;
}

// With SIGSYS blocked, a filter's trap kills the child instead of running the application's
// handler.
static bool try_in_child(void) {
    _Atomic uint32_t *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED) {
        return false;
    }
    sigset_t previous;
    signals_block_all(&previous);
    const bool has_survived = child_survives(shared);
    signals_restore(&previous);
    munmap((void *)shared, sizeof *shared);
    return has_survived;
}

// After unshare(CLONE_NEWPID), the first child is PID 1 of the new namespace, and every fork fails
// once that has ended.
static bool children_get_other_namespace(void) {
    static const char CHILDRENS[] = "/proc/thread-self/ns/pid_for_children";
    return lstat(CHILDRENS, &(struct stat){0}) == 0 &&
           !file_id_equals(file_id_at(CHILDRENS), file_id_at("/proc/thread-self/ns/pid"));
}

bool probe_joining_is_safe(void) {
    // An ancestor's shim leaves this word when it sees a filter installed that would kill.
    if (strcmp(environment_get("QUIET_SANDBOXED") ?: "", "no-shm") == 0) {
        return false;
    }
    return environment_is_on("QUIET_ALLOW_SHM") ||
           kernel_seccomp_filter_count("/proc/thread-self/status") == 0 ||
           (!children_get_other_namespace() && try_in_child());
}

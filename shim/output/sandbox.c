#include "output/sandbox.h"

#include "base/environment.h"
#include "output/barrier.h"
#include "output/report.h"
#include "output/signals.h"
#include "output/timer.h"
#include "process/process.h"
#include "rules/current.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <time.h>

static const char VARIABLE[] = "QUIET_SANDBOXED";

static const struct system_call FOR_FILTERING[] = {
    {SYS_write, {STDOUT_FILENO}},
    {SYS_fstat, {STDOUT_FILENO}},
    {SYS_newfstatat, {STDOUT_FILENO, 0, 0, AT_EMPTY_PATH}},
    {SYS_fcntl, {STDOUT_FILENO, F_GETFL}},
    {SYS_mmap, {0, 0, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, (uint64_t)-1}},
    {SYS_mremap, {0, 0, 0, MREMAP_MAYMOVE}},
    {SYS_munmap, {0}},
    {SYS_futex, {0, FUTEX_WAKE}},
    {SYS_futex, {0, FUTEX_WAKE_PRIVATE}},
    {SYS_futex, {0, FUTEX_WAIT_PRIVATE}},
    {SYS_ppoll, {0}},
    {SYS_getpid, {0}},
    {SYS_gettid, {0}},
    {SYS_clock_gettime, {CLOCK_THREAD_CPUTIME_ID}},
    {SYS_rt_sigprocmask, {0}},
    {SYS_rt_sigpending, {0}},
    {SYS_rt_sigtimedwait, {0}},
};

// Finding callers, destinations other than stdout and stderr, and a service's new rules.
static const struct system_call FOR_OTHER_FILES[] = {
    {SYS_openat, {(uint64_t)AT_FDCWD, 0, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC}},
    {SYS_fcntl, {0, F_DUPFD_CLOEXEC}},
    {SYS_close, {0}},
    {SYS_read, {0}},
    {SYS_pread64, {0}},
    {SYS_lseek, {0}},
    {SYS_ftruncate, {0}},
    {SYS_fallocate, {0}},
    {SYS_prlimit64, {0}},
    {SYS_readlinkat, {0}},
    {SYS_socket, {AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK}},
    {SYS_connect, {0}},
    {SYS_sendmsg, {0}},
    {SYS_memfd_create, {0}},
};

// For a program that is started later to join a service.
static const struct system_call FOR_JOINING[] = {
    {SYS_shmget, {0}},  {SYS_shmat, {0}},     {SYS_shmctl, {0}},  {SYS_shmdt, {0}},
    {SYS_madvise, {0}}, {SYS_getrandom, {0}}, {SYS_geteuid, {0}}, {SYS_faccessat, {0}},
    {SYS_getcwd, {0}},  {SYS_clone, {0}},
};

static bool spares_all(const struct sock_fprog *filter, const struct system_call *calls,
                       size_t count) {
    bool spares = filter != NULL;
    for (size_t i = 0; spares && i < count; i++) {
        spares = seccomp_spares(filter, &calls[i]);
    }
    return spares;
}

static bool uses_other_files(const struct ruleset *rules) {
    return rules->service != NULL || rules->needs_caller || rules->has_destinations;
}

static bool prepare_to_go_on(const struct sock_fprog *filter) {
    const size_t for_filtering = sizeof FOR_FILTERING / sizeof *FOR_FILTERING;
    const size_t for_other_files = sizeof FOR_OTHER_FILES / sizeof *FOR_OTHER_FILES;
    struct active_rules *used = current_rules_ref();
    const bool can_go_on =
        used != NULL && spares_all(filter, FOR_FILTERING, for_filtering) &&
        (!uses_other_files(used->rules) || spares_all(filter, FOR_OTHER_FILES, for_other_files));
    if (can_go_on) {
        ruleset_prepare(used->rules);
    }
    active_rules_unref(used);
    return can_go_on;
}

static void note_sandbox(void) {
    process_note_sandbox();
    regex_forbid_jit();
}

void sandbox_inherit(void) {
    if (environment_get(VARIABLE) != NULL) {
        note_sandbox();
    }
}

void sandbox_prepare(const struct sock_fprog *filter) {
    if (!process.is_active || in_vfork_child()) {
        return;
    }
    const int saved_errno = errno;
    note_sandbox();
    barrier_run((struct barrier){on_any_descriptor(OF_ALL_THREADS), RELEASE,
                                 .wait_mode = WAIT_BEFORE_LOSS});
    timer_stop();
    signals_uninstall();
    if (!spares_all(filter, FOR_JOINING, sizeof FOR_JOINING / sizeof *FOR_JOINING)) {
        environment_set(VARIABLE, "no-shm");
    } else if (environment_get(VARIABLE) == NULL) {
        environment_set(VARIABLE, "1");
    }
    if (!prepare_to_go_on(filter)) {
        report_notices();
        environment_set("QUIET_OFF", "1");
        process_set_active(false);
        fd_invalidate_all();
    }
    errno = saved_errno;
}

// Runs a command under a seccomp filter that stops one system call:
// without_shm CALL refuse|kill|trap CMD [ARG...]
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static const struct {
    const char *name;
    unsigned number;
} CALLS[] = {
    {"shmget", SYS_shmget}, {"shmat", SYS_shmat},     {"shmctl", SYS_shmctl}, {"shmdt", SYS_shmdt},
    {"clone", SYS_clone},   {"madvise", SYS_madvise}, {"reboot", SYS_reboot}, {"wait4", SYS_wait4},
};

static unsigned action_named(const char *name) {
    if (strcmp(name, "refuse") == 0) {
        return SECCOMP_RET_ERRNO | EPERM;
    }
    return strcmp(name, "trap") == 0 ? SECCOMP_RET_TRAP : SECCOMP_RET_KILL_PROCESS;
}

int main(int argc, char **argv) {
    if (argc < 4) {
        return 2;
    }
    unsigned call = 0;
    for (size_t i = 0; i < sizeof CALLS / sizeof *CALLS; i++) {
        call = strcmp(argv[1], CALLS[i].name) == 0 ? CALLS[i].number : call;
    }
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, action_named(argv[2])),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    const struct sock_fprog filter = {sizeof steps / sizeof *steps, steps};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) != 0) {
        return 77;
    }
    execvp(argv[3], argv + 3);
    return 127;
}

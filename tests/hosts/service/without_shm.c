// Runs a command on a system that refuses one call, or kills for shmget:
// without_shm shmget|shmat|kill CMD [ARG...]
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv) {
    if (argc < 3) {
        return 2;
    }
    const unsigned call = strcmp(argv[1], "shmat") == 0 ? SYS_shmat : SYS_shmget;
    const unsigned refusal = SECCOMP_RET_ERRNO | (call == SYS_shmget ? ENOSYS : ENOMEM);
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, strcmp(argv[1], "kill") == 0 ? SECCOMP_RET_KILL : refusal),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    const struct sock_fprog filter = {sizeof steps / sizeof *steps, steps};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) != 0) {
        return 77;
    }
    execvp(argv[2], argv + 2);
    return 127;
}

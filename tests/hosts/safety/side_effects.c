// Steps in which a host would notice a thread, a system call or a look at its stack.
#include <grp.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "steps.h"

enum {
    NOBODY = 65534,
    PAGE = 64 * 1024,
};

// More than the timer's stack, out of which glibc takes it.
static _Thread_local volatile char large_thread_local[300 * 1024];

static long set_same_capabilities(void) {
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct data[2];
    syscall(SYS_capget, &header, data);
    return syscall(SYS_capset, &header, data);
}

// Each call comes while the timer runs, and is followed by a count of the threads.
static void after_piece(long result) {
    note("result %ld, threads %llu", result, status_field("Threads:", 10));
    write_text(descriptor, "\npiece");
}

static void call_about_privileges(const char *text) {
    after_piece(setuid(getuid()));
    after_piece(setgid(getgid()));
    after_piece(seteuid(geteuid()));
    after_piece(setegid(getegid()));
    after_piece(setreuid(-1, -1));
    after_piece(setregid(-1, -1));
    after_piece(setresuid(-1, -1, -1));
    after_piece(setresgid(-1, -1, -1));
    after_piece(setgroups(0, NULL));
    after_piece(initgroups("nobody", getgid()));
    after_piece(prctl(PR_SET_KEEPCAPS, 0));
    after_piece(unshare(0));
    after_piece(syscall(SYS_setuid, getuid()));
    after_piece(set_same_capabilities());
}

// A daemon's usual way to leave root.
static void drop_privileges(const char *text) {
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct data[2] = {{1 << CAP_SETGID, 1 << CAP_SETGID, 0}};
    prctl(PR_SET_KEEPCAPS, 1);
    fputs("leaving ", stream);
    require(setresuid(NOBODY, NOBODY, NOBODY) == 0, "setresuid");
    fputs("root ", stream);
    require(syscall(SYS_capset, &header, data) == 0, "capset");
    fputs("now ", stream);
    require(setresgid(NOBODY, NOBODY, NOBODY) == 0, "setresgid");
}

static void install(const int *calls, size_t count, unsigned if_listed, unsigned otherwise,
                    bool by_prctl) {
    struct sock_filter filter[16] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0)};
    for (size_t i = 0; i < count; i++) {
        filter[1 + i] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ, calls[i], count - i, 0);
    }
    filter[count + 1] = (struct sock_filter)BPF_STMT(BPF_RET, otherwise);
    filter[count + 2] = (struct sock_filter)BPF_STMT(BPF_RET, if_listed);
    struct sock_fprog program = {count + 3, filter};
    require(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0, "no_new_privs");
    require((by_prctl ? prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program)
                      : syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &program)) == 0,
            "seccomp");
}

static void forbid_threads(const char *how) {
    enum {
        CLONE3 = 435
    };
    const int calls[] = {SYS_clone, CLONE3};
    install(calls, COUNT_OF(calls),
            strcmp(how, "trap") == 0 ? SECCOMP_RET_TRAP : SECCOMP_RET_KILL_PROCESS,
            SECCOMP_RET_ALLOW, strcmp(how, "prctl") == 0);
}

static void allow_only_writing(const char *text) {
    const int calls[] = {SYS_write, SYS_exit_group};
    install(calls, COUNT_OF(calls), SECCOMP_RET_ALLOW, SECCOMP_RET_KILL_PROCESS, true);
}

static void print_in_strict_mode(const char *text) {
    require(prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) == 0, "strict mode");
    write_text(descriptor, text);
    syscall(SYS_exit, 0);
}

static void become(const char *step) {
    execl("/proc/self/exe", "side_effects", "stream:stderr", step, "write:line\nNOISE\n", NULL);
}

static void note_address_space(const char *text) {
    large_thread_local[0] = 1;
    note("kilobytes %llu", status_field("VmSize:", 10));
}

static void note_result(const char *call, long result) {
    note("%s %ld, errno %d", call, result, result < 0 ? errno : 0);
}

static void write_bad_pointers(const char *text) {
    char *pages =
        mmap(NULL, (size_t)3 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memset(pages, '\n', PAGE);
    mprotect(pages + PAGE, PAGE, PROT_NONE);
    munmap(pages + (size_t)2 * PAGE, PAGE);
    char *past_end = mmap(NULL, PAGE, PROT_READ, MAP_SHARED, fileno(tmpfile()), 0);
    char *const starts[] = {NULL, pages + PAGE - 5, pages + PAGE, pages + (size_t)2 * PAGE,
                            past_end};
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        struct iovec parts[] = {{"part\n", 5}, {starts[i], 10}};
        note_result("write", write(descriptor, starts[i], 10));
        note_result("writev", writev(descriptor, parts, 2));
        note_result("list", writev(descriptor, (struct iovec *)starts[i], 2));
    }
}

static void *flood(void *unused) {
    for (;;) {
        fputs("one more line for a reader that has stopped\n", stderr);
    }
    return unused;
}

static void *begin_line_and_stay(void *unused) {
    fputs("working", stderr);
    pause();
    return unused;
}

// A watchdog, while stderr is a full pipe and another thread is in mid-line.
static void exit_with_full_pipe(const char *text) {
    int ends[2];
    require(pipe(ends) == 0 && dup2(ends[1], STDERR_FILENO) >= 0, "pipe");
    start_thread(begin_line_and_stay, NULL);
    start_thread(flood, NULL);
    usleep(300000);
    _exit(7);
}

static void exit_now(int number) {
    _exit(7);
}

// The pipe is full already, so without the shim it is this write that the alarm interrupts.
static void exit_from_alarm_with_full_pipe(const char *text) {
    int ends[2];
    require(pipe2(ends, O_NONBLOCK) == 0, "pipe");
    while (write(ends[1], "x\n", 2) > 0) {
    }
    require(fcntl(ends[1], F_SETFL, 0) == 0 && dup2(ends[1], STDERR_FILENO) >= 0, "dup2");
    signal(SIGALRM, exit_now);
    ualarm(20000, 0);
    begin_line_and_stay(NULL);
}

static _Atomic int stage;

static void *print_while_cancelled(void *unused) {
    for (stage = 1; stage != 2;) {
    }
    fputs("a line that only goes into the buffer\n", stdout);
    stage = 3;
    pause();
    return unused;
}

// In a C++ destructor, a cancellation that was not expected ends the process.
static void cancel_before_buffered_line(const char *text) {
    pthread_t thread = start_thread(print_while_cancelled, NULL);
    while (stage != 1) {
    }
    pthread_cancel(thread);
    stage = 2;
    pthread_join(thread, NULL);
    note("stage %d", stage);
}

static const Step steps[] = {
    {"call_about_privileges", call_about_privileges},
    {"drop_privileges", drop_privileges},
    {"forbid_threads", forbid_threads},
    {"allow_only_writing", allow_only_writing},
    {"in_strict_mode", print_in_strict_mode},
    {"become", become},
    {"note_address_space", note_address_space},
    {"write_bad_pointers", write_bad_pointers},
    {"exit_with_full_pipe", exit_with_full_pipe},
    {"exit_from_alarm_with_full_pipe", exit_from_alarm_with_full_pipe},
    {"cancel_before_buffered_line", cancel_before_buffered_line},
    {NULL, NULL},
};

int main(int argc, char **argv) {
    return play_arguments(argv, steps);
}

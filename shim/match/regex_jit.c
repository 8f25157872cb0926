#include "match/regex_jit.h"

#include "base/kernel.h"
#include "base/lock.h"
#include "base/signals.h"

#include <stdlib.h>
#include <unistd.h>

// PCRE2 guards its executable memory with a mutex, which a fork by another thread can leave locked
// in the child. This lock is held around that one and never reset, so that the child can tell.
static struct lock lock;
static _Atomic pid_t process_that_locked;

static _Atomic bool is_forbidden;

static bool acquire_lock(void) {
    const pid_t process = getpid();
    const pid_t previous = process_that_locked;
    if (previous != 0 && previous != process) {
        if (!lock_try_acquire(&lock)) {
            return false;
        }
        process_that_locked = process;
        return true;
    }
    process_that_locked = process;
    return lock_acquire(&lock, LOCK_TIMEOUT_MS);
}

// A filter may answer a request for executable memory by killing the process, and nothing tells
// what it allows. One that process 1 shares is a container's, which is made to run any program.
static bool may_be_in_sandbox(void) {
    const int count = kernel_seccomp_filter_count("/proc/thread-self/status");
    return count < 0 || (count > 0 && count != kernel_seccomp_filter_count("/proc/1/status"));
}

// The machine code reads whole vectors, past the end of a line, which would show among the
// application's own errors.
static bool is_under_memcheck(void) {
    const char *preloaded = getenv("LD_PRELOAD");
    return preloaded != NULL && strstr(preloaded, "vgpreload_memcheck") != NULL;
}

static bool is_allowed(void) {
    static bool has_looked;
    if (!is_forbidden && !has_looked && (may_be_in_sandbox() || is_under_memcheck())) {
        is_forbidden = true;
    }
    has_looked = true;
    return !is_forbidden;
}

// Under PR_SET_MDWE or SELinux, the request for memory simply fails.
bool regex_jit_compile(pcre2_code *code) {
    if (is_forbidden || !acquire_lock()) {
        return false;
    }
    const bool compiled = is_allowed() && pcre2_jit_compile(code, PCRE2_JIT_COMPLETE) == 0;
    lock_release(&lock);
    return compiled;
}

bool regex_jit_is_possible(void) {
    return !is_forbidden;
}

void regex_jit_forbid(void) {
    is_forbidden = true;
    if (process_that_locked != 0 && acquire_lock()) {
        lock_release(&lock);
    }
}

void regex_jit_free(pcre2_code *code) {
    size_t machine_code_size = 0;
    pcre2_pattern_info(code, PCRE2_INFO_JITSIZE, &machine_code_size);
    if (machine_code_size == 0) {
        pcre2_code_free(code);
        return;
    }
    sigset_t previous;
    signals_block_all(&previous);
    if (acquire_lock()) {
        pcre2_code_free(code);
        lock_release(&lock);
    }
    signals_restore(&previous);
}

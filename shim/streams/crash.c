#include "streams/crash.h"

#include "libc/real.h"
#include "streams/output.h"
#include "streams/process.h"

#include <sys/syscall.h>

enum {
    LOCK_PATIENCE_MS = 200
};

static const int CRASH_SIGNALS[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGSYS};

static _Atomic bool armed;

static void spill(struct thread *thread) {
    const bool locked = lock_take_within(&thread->lock, LOCK_PATIENCE_MS);
    // The calling thread may be what holds its lock. Any other is still changing its buffers.
    if (!locked && thread != own_thread) {
        return;
    }
    for (struct channel *channel = thread->channels; channel != NULL; channel = channel->next) {
        output_spill(channel);
        if (locked && channel_is_flushed(channel)) {
            channel_clear(channel);
        }
    }
    if (locked) {
        lock_give(&thread->lock);
    }
}

void crash_spill_all(void) {
    if (process_is_borrowed()) {
        return;
    }
    for (struct thread *thread = threads_first(); thread != NULL; thread = thread->next) {
        if (thread->holds_text && thread != own_thread) {
            spill(thread);
        }
    }
    // Last, as its words are the likeliest to explain the crash.
    if (own_thread != NULL) {
        spill(own_thread);
    }
}

// The signal is sent again with its original details, and strikes as soon as this returns, so the
// core file shows the real place of the crash.
static void on_crash(int signal, siginfo_t *details, void *context) {
    (void)context;
    const int hosts_errno = errno;
    crash_spill_all();
    real()->signal(signal, SIG_DFL);
    if (syscall(SYS_rt_tgsigqueueinfo, getpid(), gettid(), signal, details) != 0) {
        real()->raise(signal);
    }
    errno = hosts_errno;
}

bool crash_is_own_handler(sighandler_t handler) {
    const struct sigaction own = {.sa_sigaction = on_crash};
    return handler == own.sa_handler;
}

static void handle_if_default(int signal) {
    struct sigaction own = {.sa_sigaction = on_crash, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    sigfillset(&own.sa_mask);
    struct sigaction before;
    if (real()->sigaction(signal, NULL, &before) != 0 || before.sa_handler != SIG_DFL) {
        return;
    }
    // Another thread may have installed its handler just now.
    if (real()->sigaction(signal, &own, &before) == 0 && before.sa_handler != SIG_DFL) {
        real()->sigaction(signal, &before, NULL);
    }
}

void crash_arm(void) {
    armed = true;
    for (size_t i = 0; i < sizeof CRASH_SIGNALS / sizeof *CRASH_SIGNALS; i++) {
        handle_if_default(CRASH_SIGNALS[i]);
    }
}

void crash_note_handler(int signal, sighandler_t handler) {
    for (size_t i = 0; i < sizeof CRASH_SIGNALS / sizeof *CRASH_SIGNALS; i++) {
        if (armed && signal == CRASH_SIGNALS[i] && handler == SIG_DFL) {
            handle_if_default(signal);
        }
    }
}

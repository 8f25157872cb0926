// The application's view of its signal handlers, among which the shim's own do not appear.
#include "output/signals.h"
#include "hooks/export.h"
#include "output/thread.h"

int sigaction(int signal, const struct sigaction *wanted, struct sigaction *before) {
    // `wanted` and `before` may be the same struct.
    const sighandler_t handler = wanted != NULL ? wanted->sa_handler : SIG_IGN;
    if (wanted != NULL && (wanted->sa_flags & SA_NODEFER) != 0) {
        threads_note_unmasked_handler();
    }
    const int result = real()->sigaction(signal, wanted, before);
    if (result == 0 && before != NULL) {
        signals_hide_handler(signal, before);
    }
    if (result == 0 && wanted != NULL) {
        signals_note_handler(signal, handler);
    }
    return result;
}

static sighandler_t set_with(__typeof__(signal) *set, int signal, sighandler_t handler) {
    struct sigaction before = {.sa_handler = set(signal, handler)};
    signals_hide_handler(signal, &before);
    signals_note_handler(signal, handler);
    return before.sa_handler;
}

sighandler_t signal(int signal, sighandler_t handler) {
    return set_with(real()->signal, signal, handler);
}

sighandler_t bsd_signal(int signal, sighandler_t handler) SAME_AS(signal);
sighandler_t ssignal(int signal, sighandler_t handler) SAME_AS(signal);

// What signal is in strict ISO C.
sighandler_t __sysv_signal(int signal, sighandler_t handler) {
    threads_note_unmasked_handler();
    return set_with(real()->__sysv_signal, signal, handler);
}

sighandler_t sysv_signal(int signal, sighandler_t handler) SAME_AS(__sysv_signal);

sighandler_t sigset(int signal, sighandler_t handler) {
    return set_with(real()->sigset, signal, handler);
}

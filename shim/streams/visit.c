#include "streams/visit.h"

#include "base/futex.h"
#include "libc/real.h"
#include "streams/output.h"
#include "streams/process.h"
#include "watch/current.h"
#include "watch/sources.h"

#include <sys/single_threaded.h>

// glibc runs these handlers on longjmp as well as on cancellation; its own printf depends on that.
void _pthread_cleanup_push(struct _pthread_cleanup_buffer *buffer, void (*handler)(void *),
                           void *argument);
void _pthread_cleanup_pop(struct _pthread_cleanup_buffer *buffer, int execute);

enum {
    BARRIER_PATIENCE_MS = 1000
};

static _Thread_local volatile bool inside;

static void leave(struct visit *visit) {
    visit_unlock_file(visit);
    if (visit->scratch.bytes != NULL) {
        buffer_free(&visit->scratch);
    }
    inside = false;
}

// The channel may be half changed, so what it holds passes as it is.
static void abandon(void *argument) {
    struct visit *visit = argument;
    const int hosts_errno = errno;
    lock_give_all();
    struct channel *channel = visit->channel;
    if (channel != NULL && lock_take_within(&channel->thread->lock, BARRIER_PATIENCE_MS)) {
        channel->flushed = channel->lane.held.length;
        output_spill(channel);
        channel_clear(channel);
        lock_give(&channel->thread->lock);
    }
    leave(visit);
    errno = hosts_errno;
}

bool visit_begin(struct visit *visit) {
    if (inside) {
        return false;
    }
    visit->hosts_errno = errno;
    visit->locked_file = NULL;
    visit->locked_thread = NULL;
    visit->channel = NULL;
    visit->scratch = (struct buffer){0};
    _pthread_cleanup_push(&visit->cleanup, abandon, visit);
    inside = true;
    sources_poll();
    static struct rules_in_use *used;
    if (process.rules != NULL && !current_rules_are(used)) {
        used = current_rules_take();
        process.rules = used->rules;
        process.sinks = used->sinks;
    }
    return true;
}

void visit_end(struct visit *visit, int error) {
    visit_unlock_thread(visit);
    leave(visit);
    _pthread_cleanup_pop(&visit->cleanup, 0);
    errno = error != 0 ? error : visit->hosts_errno;
}

bool visit_is_under_way(void) {
    return inside;
}

void visit_in_background(bool begins) {
    inside = begins;
}

// The timer thread, should this visit start it, never touches a FILE.
void visit_lock_file(struct visit *visit, FILE *file) {
    if (!__libc_single_threaded) {
        real()->flockfile(file);
        visit->locked_file = file;
    }
}

bool visit_try_to_lock_file(struct visit *visit, FILE *file) {
    _Atomic uint32_t never_woken = 0;
    for (int waited_ms = 0; ftrylockfile(file) != 0; waited_ms++) {
        if (waited_ms == BARRIER_PATIENCE_MS) {
            return false;
        }
        futex_wait(&never_woken, 0, 1);
    }
    visit->locked_file = file;
    return true;
}

void visit_unlock_file(struct visit *visit) {
    FILE *file = visit->locked_file;
    if (file != NULL) {
        visit->locked_file = NULL;
        funlockfile(file);
    }
}

bool visit_try_to_lock_thread(struct visit *visit, struct thread *thread) {
    if (!lock_take_within(&thread->lock, BARRIER_PATIENCE_MS)) {
        return false;
    }
    visit->locked_thread = thread;
    return true;
}

struct thread *visit_lock_own_thread(struct visit *visit) {
    struct thread *thread = own_thread;
    if (thread == NULL && !process_is_borrowed()) {
        thread = thread_claim();
    }
    // Whoever has the lock is writing this thread's earlier text, which it would have waited for.
    while (thread != NULL && !visit_try_to_lock_thread(visit, thread)) {
        thread = process_is_borrowed() ? NULL : thread;
    }
    return thread;
}

void visit_unlock_thread(struct visit *visit) {
    struct thread *thread = visit->locked_thread;
    if (thread != NULL) {
        visit->channel = NULL;
        visit->locked_thread = NULL;
        lock_give(&thread->lock);
    }
}

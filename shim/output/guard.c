#include "output/guard.h"

#include "base/futex.h"
#include "libc/real.h"
#include "process/process.h"

// glibc runs these handlers on longjmp as well as on cancellation; its own printf depends on that.
void _pthread_cleanup_push(struct _pthread_cleanup_buffer *buffer, void (*handler)(void *),
                           void *argument);
void _pthread_cleanup_pop(struct _pthread_cleanup_buffer *buffer, int execute);

// An application's ThreadSanitizer sees the shim's memcpy, but not the locks around it.
void AnnotateIgnoreWritesBegin(const char *file, int line) __attribute__((weak));
void AnnotateIgnoreWritesEnd(const char *file, int line) __attribute__((weak));
#ifdef __SANITIZE_THREAD__
static const bool IS_INSTRUMENTED = true;
#else
static const bool IS_INSTRUMENTED = false;
#endif

enum {
    FILE_TIMEOUT_MS = 1000
};

static _Thread_local struct {
    struct call *volatile innermost;
    volatile bool is_at_work;
    volatile int signal_put_off;
} own;

bool call_is_sanitized(void) {
    return AnnotateIgnoreWritesBegin != NULL;
}

static bool hides_from_sanitizer(void) {
    return call_is_sanitized() && !IS_INSTRUMENTED;
}

static void stop_work(void) {
    own.is_at_work = false;
    const int signal = own.signal_put_off;
    if (signal != 0) {
        own.signal_put_off = 0;
        tgkill(process.pid, gettid(), signal);
    }
}

static void leave(struct call *call) {
    FILE *file = call->locked_file;
    if (file != NULL) {
        call->locked_file = NULL;
        real()->funlockfile(file);
    }
    if (hides_from_sanitizer()) {
        AnnotateIgnoreWritesEnd(__FILE__, __LINE__);
    }
    own.innermost = call->outer;
    stop_work();
}

static void abandon(void *argument) {
    struct call *call = argument;
    const int saved_errno = errno;
    struct output_file *output_file = call->locked_output;
    own.is_at_work = true;
    if (output_file != NULL && lock_is_held(&output_file->queue.lock)) {
        queue_recover(&output_file->queue);
    }
    lock_release_all();
    leave(call);
    errno = saved_errno;
}

bool call_begin(struct call *call) {
    if (own.is_at_work) {
        return false;
    }
    call->outer = own.innermost;
    call->saved_errno = errno;
    call->return_address = 0;
    call->ends_held_line = false;
    call->file = NULL;
    call->locked_file = NULL;
    call->locked_output = NULL;
    call->flush = NULL;
    call->thread = NULL;
    _pthread_cleanup_push(&call->cleanup, abandon, call);
    own.is_at_work = true;
    own.innermost = call;
    if (hides_from_sanitizer()) {
        AnnotateIgnoreWritesBegin(__FILE__, __LINE__);
    }
    return true;
}

void call_end(struct call *call, int error) {
    call_unlock_queue(call);
    leave(call);
    _pthread_cleanup_pop(&call->cleanup, 0);
    errno = error != 0 ? error : call->saved_errno;
}

bool call_is_under_way(void) {
    return own.is_at_work;
}

void call_enter_libc(struct call *call, const struct flush *flush) {
    call->flush = flush;
    stop_work();
}

void call_leave_libc(struct call *call) {
    own.is_at_work = true;
    call->flush = NULL;
}

bool call_put_off_signal(int signal) {
    if (!own.is_at_work || own.signal_put_off != 0) {
        return false;
    }
    own.signal_put_off = signal;
    return true;
}

// The timer, should this call start it, never touches a FILE.
void call_lock_file(struct call *call, FILE *file) {
    if (!thread_is_alone()) {
        real()->flockfile(file);
        call->locked_file = file;
    }
}

bool call_try_to_lock_file(struct call *call, FILE *file) {
    _Atomic uint32_t never_woken = 0;
    for (int waited_ms = 0; ftrylockfile(file) != 0; waited_ms++) {
        if (waited_ms == FILE_TIMEOUT_MS) {
            return false;
        }
        futex_wait(&never_woken, 0, 1);
    }
    call->locked_file = file;
    return true;
}

bool call_lock_queue(struct call *call, struct output_file *output_file) {
    call->locked_output = output_file;
    if (!output_file_lock_queue(output_file, &call->writing)) {
        call->locked_output = NULL;
        return false;
    }
    call->use.queue = &output_file->queue;
    return true;
}

__attribute__((noinline)) static void unlock_queue(struct call *call) {
    queue_conclude(&call->use);
    lock_release(&call->locked_output->queue.lock);
    call->locked_output = NULL;
}

void call_unlock_queue(struct call *call) {
    if (call->locked_output != NULL) {
        unlock_queue(call);
    }
}

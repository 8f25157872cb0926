#include "output/thread.h"

#include "base/memory.h"
#include "output/guard.h"
#include "process/process.h"

_Thread_local struct thread *own_thread;

static struct thread *_Atomic threads;
static _Atomic size_t threads_in_use;
static _Atomic unsigned threads_ended;
static _Atomic bool has_unmasked_handler;
static pthread_key_t end_key;

// Early keys have room in the thread itself, so setting this one does not allocate.
bool threads_start(void (*at_end)(void *thread)) {
    return pthread_key_create(&end_key, at_end) == 0;
}

static struct thread *reuse_or_create(void) {
    for (struct thread *thread = threads; thread != NULL; thread = thread->next) {
        if (!thread->is_in_use && thread->author.writers == 0 &&
            !atomic_exchange(&thread->is_in_use, true)) {
            workspace_recycle(&thread->author.workspace);
            return thread;
        }
    }
    struct thread *thread = memory_allocate_zeroed(1, sizeof *thread);
    if (thread != NULL) {
        thread->is_in_use = true;
        thread->next = threads;
        while (!atomic_compare_exchange_weak(&threads, &thread->next, thread)) {
        }
    }
    return thread;
}

__attribute__((noinline)) static void claim(void) {
    struct thread *thread = process.is_active && !in_vfork_child() ? reuse_or_create() : NULL;
    if (thread == NULL) {
        return;
    }
    thread->author.tid = gettid();
    // libc starts threads of its own, which no hook sees.
    if (threads_in_use++ > 0) {
        process_note_application_thread();
    }
    own_thread = thread;
    pthread_setspecific(end_key, thread);
}

struct thread *thread_claim(void) {
    if (own_thread == NULL) {
        claim();
    }
    return own_thread;
}

void thread_retire(struct thread *thread) {
    struct active_rules *rules = thread->rules;
    own_thread = NULL;
    thread->rules = NULL;
    thread->author.tid = 0;
    thread->files_with_pieces = 0;
    active_rules_unref(rules);
    threads_ended++;
    threads_in_use--;
    thread->is_in_use = false;
}

void thread_free_temporary(struct thread *temporary) {
    if (temporary->rules != NULL) {
        active_rules_unref(temporary->rules);
        workspace_free(&temporary->author.workspace);
        *temporary = (struct thread){0};
    }
}

struct workspace *thread_workspace(void) {
    return thread_claim() != NULL ? &own_thread->author.workspace : NULL;
}

bool thread_is_lone_printer(void) {
    return own_thread != NULL && atomic_load_explicit(&threads_in_use, memory_order_relaxed) == 1;
}

void thread_note_line_start(struct author *author) {
    if (author->writers == 0) {
        atomic_store_explicit(&author->ends_seen, threads_ended, memory_order_relaxed);
    }
}

bool thread_has_printed_alone(void) {
    return thread_is_lone_printer() &&
           (own_thread->author.writers == 0 || own_thread->author.ends_seen == threads_ended);
}

void threads_note_unmasked_handler(void) {
    has_unmasked_handler = true;
}

// A handler runs with more signals blocked than the code it interrupts, so the stack is only
// searched when the mask is one not seen before.
bool thread_is_in_signal_handler(struct thread *thread) {
    const uint64_t mask = guard_application_mask();
    if ((mask == 0 || mask == thread->ordinary_signal_mask) && !has_unmasked_handler) {
        return false;
    }
    if (stack_is_in_signal_handler()) {
        return true;
    }
    thread->ordinary_signal_mask = mask;
    return false;
}

// The other threads' state may be half changed, so it is left behind.
void threads_after_fork(void) {
    struct thread *own = own_thread;
    workspace_after_fork();
    threads = own;
    threads_in_use = own != NULL;
    if (own != NULL) {
        own->next = NULL;
        own->author.tid = gettid();
        own->author.writers = 0;
    }
}

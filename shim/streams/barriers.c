#include "streams/barriers.h"

#include "libc/real.h"
#include "streams/buffered.h"
#include "streams/crash.h"
#include "streams/holding.h"
#include "streams/process.h"
#include "streams/timer.h"

#include <limits.h>

struct sweep {
    enum ending ending;
    enum manner manner;
    bool all_threads;
    // The channels that it concerns.
    unsigned first_fd;
    unsigned last_fd;
    const struct outlet *outlet;
    bool only_direct;
    bool spares_cut_tails;
    int error;
};

static _Atomic bool summary_sent;

static struct sweep sweep_of_everything(enum ending ending, bool all_threads) {
    return (struct sweep){ending, AT_BARRIER, all_threads, .last_fd = UINT_MAX};
}

static bool concerns(const struct sweep *sweep, const struct channel *channel) {
    const unsigned fd = (unsigned)channel->fd;
    if (channel->outlet == NULL || (sweep->only_direct && channel->file != NULL) ||
        (sweep->spares_cut_tails && channel->outlet->cut_tail == channel)) {
        return false;
    }
    return (fd >= sweep->first_fd && fd <= sweep->last_fd) || channel->outlet == sweep->outlet;
}

// Returns a bit for each FILE whose channel has a block open that nobody has flushed.
static uint32_t settle_flushed_text(struct visit *visit, struct sweep *sweep,
                                    struct thread *thread) {
    uint32_t unflushed = 0;
    if (!thread->holds_text || !visit_try_to_lock_thread(visit, thread)) {
        return unflushed;
    }
    for (struct channel *channel = thread->channels; channel != NULL; channel = channel->next) {
        if (!concerns(sweep, channel) || !(channel_holds_text(channel) || channel->has_parked)) {
            continue;
        }
        if (channel_is_flushed(channel)) {
            visit->channel = channel;
            sweep->error = channel_settle(channel, sweep->ending, sweep->manner) ?: sweep->error;
        } else if (lane_has_block(&channel->lane)) {
            unflushed |= 1U << channel->file->index;
        }
    }
    thread_review(thread);
    visit_unlock_thread(visit);
    return unflushed;
}

static void cut_unflushed_blocks(struct visit *visit, const struct thread *thread, uint32_t files) {
    for (size_t i = 0; i < MOST_FILES; i++) {
        struct known_file *known = (files >> i & 1) != 0 ? files_at(i) : NULL;
        if (known != NULL && visit_try_to_lock_file(visit, known->file)) {
            buffered_settle(visit, thread_channel_through(thread, known), CUT_BLOCK);
            visit_unlock_file(visit);
        }
    }
}

static void run_sweep(struct visit *visit, struct sweep *sweep) {
    const bool borrowed = process_is_borrowed();
    if (borrowed) {
        sweep->ending = RELEASE; // the parent goes on with the line
    }
    for (struct thread *thread = threads_first(); thread != NULL; thread = thread->next) {
        if (thread == own_thread || (sweep->all_threads && !borrowed)) {
            const uint32_t unflushed = settle_flushed_text(visit, sweep, thread);
            if (!borrowed && sweep->manner == AT_BARRIER) {
                cut_unflushed_blocks(visit, thread, unflushed);
            }
        }
    }
}

// False when a signal handler has interrupted the shim itself.
static bool try_sweep(struct sweep *sweep) {
    struct visit visit;
    if (threads_first() == NULL) {
        return true;
    }
    if (!visit_begin(&visit)) {
        return false;
    }
    run_sweep(&visit, sweep);
    visit_end(&visit, 0);
    return true;
}

static void sweep_or_spill(struct sweep sweep) {
    if (!try_sweep(&sweep)) {
        const int hosts_errno = errno;
        crash_spill_all();
        errno = hosts_errno;
    }
}

void barrier_spawn(void) {
    struct sweep sweep = sweep_of_everything(RELEASE, false);
    try_sweep(&sweep);
}

void barrier_alone(void) {
    barrier_spawn();
    const int hosts_errno = errno;
    if (!process_is_borrowed()) {
        timer_dismiss();
    }
    errno = hosts_errno;
}

void barrier_exec(void) {
    sweep_or_spill(sweep_of_everything(RELEASE, true));
}

void barrier_abort(void) {
    struct sweep sweep = sweep_of_everything(RELEASE, true);
    sweep.manner = WHILE_DYING;
    sweep_or_spill(sweep);
}

void barrier_bypass(int fd) {
    if (own_thread != NULL && own_thread->holds_text) {
        const struct outlet *outlet = watch_lookup(fd).outlet;
        struct sweep sweep = {RELEASE,      AT_BARRIER,   false,
                              (unsigned)fd, (unsigned)fd, .outlet = outlet};
        try_sweep(&sweep);
    }
}

int barrier_close(unsigned first, unsigned last) {
    const struct outlet *outlet = first == last ? watch_outlet_tied_to((int)first) : NULL;
    struct sweep sweep = {FINISH, AT_BARRIER, true, first, last, .outlet = outlet};
    if (outlet != NULL || watch_was_ever_used(first, last)) {
        try_sweep(&sweep);
    }
    return sweep.error;
}

static int finish_file(struct visit *visit, struct known_file *known) {
    int error = 0;
    for (struct thread *thread = threads_first(); thread != NULL; thread = thread->next) {
        struct channel *channel = thread_channel_through(thread, known);
        const struct channel *owner = known->tail_owner;
        if (channel != NULL &&
            (thread->holds_text || owner == channel || (owner == NULL && thread == own_thread))) {
            error = buffered_settle(visit, channel, FINISH) ?: error;
        }
    }
    return error;
}

int barrier_file(FILE *file) {
    struct known_file *known = files_find(file);
    struct visit visit;
    if (known == NULL || !visit_begin(&visit)) {
        return 0;
    }
    visit_lock_file(&visit, file);
    // What the FILE is about to flush comes after what its thread flushed by other ways.
    struct thread *thread = real()->__fpending(file) > 0 ? own_thread : NULL;
    struct channel *channel = thread != NULL ? thread_channel_through(thread, known) : NULL;
    if (channel != NULL && visit_try_to_lock_thread(&visit, thread)) {
        holding_keep_order(channel, false);
        visit_unlock_thread(&visit);
    }
    const int error = finish_file(&visit, known);
    visit_end(&visit, 0);
    return error;
}

static void finish_files(struct visit *visit) {
    for (size_t i = 0; i < MOST_FILES; i++) {
        struct known_file *known = files_at(i);
        if (known != NULL && visit_try_to_lock_file(visit, known->file)) {
            finish_file(visit, known);
            visit_unlock_file(visit);
        }
    }
}

static bool is_stream(const struct destination *destination) {
    return destination != NULL &&
           (destination->kind == TO_STDOUT || destination->kind == TO_STDERR);
}

// The summary comes after the application's last buffered words.
static void flush_files(struct visit *visit) {
    for (size_t i = 0; i < MOST_FILES; i++) {
        struct known_file *known = files_at(i);
        if (known != NULL && visit_try_to_lock_file(visit, known->file)) {
            real()->fflush_unlocked(known->file);
            visit_unlock_file(visit);
        }
    }
}

static void finish_everything(struct visit *visit, bool flushes_files) {
    struct sweep sweep = sweep_of_everything(FINISH, true);
    if (flushes_files) {
        // Direct text first: finishing a FILE may flush it, and that text was written later.
        sweep.only_direct = true;
        run_sweep(visit, &sweep);
        sweep.only_direct = false;
        finish_files(visit);
    }
    run_sweep(visit, &sweep);
    if (process.rules->summary != NULL && !atomic_exchange(&summary_sent, true)) {
        if (flushes_files && is_stream(process.rules->summary)) {
            flush_files(visit);
        }
        sinks_send_summary(process.sinks, NULL);
    }
}

void barrier_exit(bool flushes_files) {
    struct visit visit;
    if (process.rules == NULL || threads_first() == NULL) {
        return;
    }
    if (process_is_borrowed()) {
        barrier_spawn();
        return;
    }
    process.exiting = true;
    if (visit_begin(&visit)) {
        finish_everything(&visit, flushes_files);
        visit_end(&visit, 0);
    } else {
        crash_spill_all();
    }
}

void barrier_summary_before_closing(int fd) {
    const struct destination *summary = process.rules != NULL ? process.rules->summary : NULL;
    struct visit visit;
    if (!is_stream(summary) || fd != (summary->kind == TO_STDOUT ? STDOUT_FILENO : STDERR_FILENO) ||
        process_is_borrowed() || !visit_begin(&visit)) {
        return;
    }
    finish_everything(&visit, true);
    visit_end(&visit, 0);
}

static void leave_file(struct visit *visit, struct channel *channel) {
    struct known_file *known = files_at(channel->file->index);
    const bool has_text = channel->left_tail || channel->has_parked || channel->thread->holds_text;
    if (known != NULL && has_text && visit_try_to_lock_file(visit, known->file)) {
        buffered_settle(visit, channel, FINISH);
        visit_unlock_file(visit);
    }
    struct channel *expected = channel;
    atomic_compare_exchange_strong(&channel->file->tail_owner, &expected, NULL);
}

void barrier_thread_end(void *argument) {
    struct thread *thread = argument;
    struct visit visit;
    if (!visit_begin(&visit)) {
        return;
    }
    for (struct channel *channel = thread->channels; channel != NULL; channel = channel->next) {
        if (channel->file != NULL) {
            leave_file(&visit, channel);
        }
    }
    struct sweep sweep = sweep_of_everything(FINISH, false);
    sweep.spares_cut_tails = true; // they belong to the descriptor's next writer
    settle_flushed_text(&visit, &sweep, thread);
    thread_retire(thread);
    visit_end(&visit, 0);
}

void barriers_after_fork(void) {
    summary_sent = false;
    // Another thread's unfinished line is the parent's to write.
    for (size_t i = 0; i < MOST_FILES; i++) {
        struct known_file *known = files_at(i);
        const struct channel *owner = known != NULL ? known->tail_owner : NULL;
        if (owner != NULL && owner->thread != own_thread) {
            known->file->_IO_write_ptr -= file_tail(known).length;
            known->tail_owner = NULL;
        }
    }
}

#include "output/sweep.h"

#include "output/context.h"
#include "process/process.h"

enum {
    SPILL_TIMEOUT_MS = 200
};

static bool concerns(const struct sweep *sweep, const struct output_file *output_file) {
    const struct queue *queue = &output_file->queue;
    if ((sweep->only != NULL && output_file != sweep->only) ||
        !(sweep->ending == FINISH ? queue->is_in_use : queue->holds_text)) {
        return false;
    }
    return sweep->selection.whose == OF_ALL_THREADS || queue->has_shared_writer ||
           queue->awaits_flush || (own_thread != NULL && own_thread->author.writers > 0);
}

static bool concerns_any(const struct sweep *sweep) {
    bool found = false;
    for (size_t i = 0; i < MAX_WATCHED_FILES && !found; i++) {
        found = concerns(sweep, &output_files[i]);
    }
    return found;
}

static void sweep_queue(struct call *call, const struct sweep *sweep, struct sweep_result *result) {
    struct queue_call *use = &call->use;
    const bool has_stdout =
        queue_holds_stdout(use->queue) && output_file_watched(call->locked_output)->is_regular;
    use->error = 0;
    queue_end(use, sweep->selection, sweep->ending);
    outgoing_write(use);
    result->had_stdout |= has_stdout;
    result->error = use->error ?: result->error;
    if (has_stdout && use->error != 0 && !is_temporary_error(use->error)) {
        result->stdout_error = use->error;
    }
    if (sweep->gives_up) {
        outgoing_discard(use->queue);
    }
}

struct sweep_result sweep_queues(struct sweep sweep) {
    struct sweep_result result = {0};
    struct call call;
    if (!process.is_active || !concerns_any(&sweep)) {
        return result;
    }
    if (!call_begin(&call)) {
        return (struct sweep_result){.was_turned_away = true};
    }
    // The parent goes on with its lines, and its other threads are none of this child's business.
    if (in_vfork_child()) {
        sweep.ending = sweep.ending < RELEASE ? sweep.ending : RELEASE;
        sweep.selection.whose = OF_OWN_THREAD;
        sweep.gives_up = false;
    }
    struct thread guest = {0};
    const bool can_filter = filtering_begin_for_held(&call, sweep.write_mode, &guest);
    for (size_t i = 0; can_filter && i < MAX_WATCHED_FILES; i++) {
        if (concerns(&sweep, &output_files[i]) && call_lock_queue(&call, &output_files[i])) {
            sweep_queue(&call, &sweep, &result);
            call_unlock_queue(&call);
        }
    }
    filtering_dismiss_guest(&guest);
    call_end(&call, 0);
    return result;
}

struct spill {
    struct queue_call use;
    struct output_file *output_file;
};

static size_t write_spilt(struct queue_call *use, int fd, struct text text, bool is_input) {
    (void)is_input;
    const struct writing writing = {.write_mode = WHILE_ENDING, .fd = -1};
    const size_t done = output_file_write(((struct spill *)use)->output_file, &writing, fd, text);
    use->error = done < text.length ? errno : 0;
    return done;
}

// Any other thread that keeps the lock is still changing the queue, or cannot write either.
static void spill(struct output_file *output_file) {
    static const struct queue_callbacks CALLBACKS = {.write = write_spilt};
    struct spill spill = {{.queue = &output_file->queue, .callbacks = &CALLBACKS}, output_file};
    if (lock_is_held(&output_file->queue.lock)) {
        queue_spill(&spill.use, false);
    } else if (lock_acquire(&output_file->queue.lock, SPILL_TIMEOUT_MS)) {
        queue_spill(&spill.use, true);
        lock_release(&output_file->queue.lock);
    }
}

void sweep_unfiltered(void) {
    const int saved_errno = errno;
    for (size_t i = 0; i < MAX_WATCHED_FILES; i++) {
        if (output_files[i].queue.holds_text && !in_vfork_child()) {
            spill(&output_files[i]);
        }
    }
    errno = saved_errno;
}

void sweep_notices(bool with_summary) {
    struct call call;
    if (!call_begin(&call)) {
        return;
    }
    struct thread guest = {0};
    if (filtering_begin_for_held(&call, WHILE_ENDING, &guest)) {
        engine_send_notices(&call.use.engine);
        if (with_summary) {
            sinks_send_summary(call.use.rules->sinks, &call);
        }
    }
    filtering_dismiss_guest(&guest);
    call_end(&call, 0);
}

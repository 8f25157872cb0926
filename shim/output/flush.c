#include "output/flush.h"

#include "libc/real.h"
#include "output/barrier.h"
#include "output/forwarded.h"
#include "output/segments.h"
#include "process/pointers.h"
#include "process/process.h"

// What one flush writes: the first `length` bytes of the FILE's buffer, and then `extra`.
struct flush {
    enum flush_reason reason;
    size_t length;
    struct input extra;
};

// Passed lines keep their place after the unfinished text of the thread that printed them, and
// overtake any other's. An ended thread's piece is continued by the thread that flushes it.
static struct author *author_of(const struct context *context, const struct segment *segment) {
    struct author *own = context->queue_call.author;
    if (segment->tid == own->tid || thread_has_printed_alone()) {
        return own;
    }
    return segment->has_passed ? NULL : segment_author(segment) ?: own;
}

static size_t enqueue_front(struct context *context, const struct segment *front, struct text text,
                            enum flush_reason reason) {
    if (front == NULL) {
        context_set_caller(context, NULL);
        return enqueue_own(context, (struct input){.text = text}, reason);
    }
    if (!front->has_passed) {
        context_set_caller(context, front->caller);
    }
    struct input input = {.text = text,
                          .author = author_of(context, front),
                          .has_passed = front->has_passed,
                          .is_frame = front->is_shared};
    if (front->stays_behind_queue) {
        struct selection all = on_any_descriptor(OF_ALL_THREADS);
        all.spares_hidden = true;
        queue_end(&context->queue_call, all, RELEASE);
    }
    return enqueue_input(context, &input, reason);
}

// Each segment leaves the buffer as soon as the queue has it, so that a thread which is cancelled
// in the next write leaves nothing to be printed twice. As in libc, a failed write loses the rest.
static size_t enqueue_buffer(struct context *context, size_t length, enum flush_reason reason) {
    struct segments *record = context->segments;
    size_t done = 0;
    for (size_t left = length; left > 0;) {
        const struct segment *front = record != NULL ? segments_front(record) : NULL;
        const struct text pending = file_pending(context->file);
        const struct text text = front != NULL ? text_slice(pending, 0, front->length) : pending;
        if (text.length == 0 || text.length > left) {
            break; // another thread is using the FILE without its lock
        }
        done += enqueue_front(context, front, text, reason);
        left -= text.length;
        if (front != NULL) {
            segments_remove_front(record);
        } else {
            file_remove(context->file, 0, text.length);
        }
    }
    return done;
}

// For when the queue cannot be had: libc's own write takes the text as it is.
static size_t write_unfiltered(struct context *context, const struct flush *flush) {
    FILE *file = context->file;
    const struct text parts[] = {text_slice(file_pending(file), 0, flush->length),
                                 flush->extra.text};
    size_t done = 0;
    for (size_t i = 0; i < 2; i++) {
        done += (size_t)file_real_io.write(file, parts[i].bytes, (ssize_t)parts[i].length);
    }
    if (done < flush->length + flush->extra.text.length) {
        context->guard->saved_errno = errno;
    }
    if (context->segments != NULL) {
        segments_clear(context->segments);
    }
    file_remove(file, 0, flush->length);
    return done;
}

// Every flush comes through here. Returns how much was written.
static size_t run_flush(struct context *context, const struct flush *flush) {
    FILE *file = context->file;
    struct write_options *options = &context->options;
    options->is_cancellable = context->may_cancel && flush->reason != FLUSH_EARLY;
    if (options->is_cancellable && !thread_is_alone()) {
        pthread_testcancel();
    }
    if (!enqueue_begin(context)) {
        return write_unfiltered(context, flush);
    }
    size_t done = enqueue_buffer(context, flush->length, flush->reason);
    if (flush->extra.text.length > 0) {
        done += enqueue_own(context, flush->extra, flush->reason);
    }
    const struct enqueue_result result = enqueue_end(context, flush->reason);
    done = result.has_lost_text ? 0 : done;
    file_note_written(file, done, context->has_edited);
    if (done < flush->length + flush->extra.text.length) {
        file_note_error(file);
        context->guard->saved_errno = result.error;
    }
    return done;
}

// Bytes that were put in the buffer inline continue the piece before them.
static size_t length_of_whole_buffer(struct context *context) {
    const struct text pending = file_pending(context->file);
    struct segments *record = context->segments;
    if (record != NULL && segments_piece_count(record) > 0 &&
        !watch_finds_binary(context->watch, segments_unseen(record))) {
        segments_join_unseen(record);
    }
    return pending.length;
}

// For a flush that the shim starts, so that libc has not prepared the FILE.
static bool prepare_and_run_flush(struct context *context, const struct flush *flush) {
    const size_t length = flush->length + flush->extra.text.length;
    if (length == 0) {
        return true;
    }
    file_prepare_flush(context->file);
    return run_flush(context, flush) == length;
}

bool flush_all(struct context *context, enum flush_reason reason) {
    const struct flush flush = {.reason = reason, .length = length_of_whole_buffer(context)};
    return prepare_and_run_flush(context, &flush);
}

bool flush_with(struct context *context, struct input extra, enum flush_reason reason) {
    const struct flush flush = {reason, segments_passed(context->segments)->length, extra};
    return prepare_and_run_flush(context, &flush);
}

bool flush_passed(struct context *context, enum flush_reason reason) {
    return flush_with(context, (struct input){0}, reason);
}

// NULL unless libc is printing to this FILE for a hook further up the stack.
static const struct libc_output *libc_output_to(const struct guard *guard, const FILE *file) {
    const struct libc_output *output = guard->outer != NULL ? guard->outer->libc_output : NULL;
    return output != NULL && (output->file == file || output->is_perror) ? output : NULL;
}

static enum flush_reason reason_for(const struct libc_output *output) {
    return output != NULL ? output->reason : FLUSH_REQUESTED;
}

size_t flush_unbuffered(struct context *context, struct text text) {
    const enum flush_reason reason = reason_for(libc_output_to(context->guard, context->file));
    const bool is_frame =
        reason < FLUSH_EARLY && !file_is_wide(context->file) && enqueue_is_frame(context, text);
    return run_flush(context, &(struct flush){reason, 0, {text, .is_frame = is_frame}});
}

bool flush_wide(struct guard *guard, FILE *file, enum flush_reason reason) {
    guard_suspend(guard, &(struct libc_output){.file = file, .reason = reason});
    const bool is_written = real()->fflush_unlocked(file) == 0;
    guard_resume(guard);
    if (!is_written) {
        guard->saved_errno = errno;
    }
    return is_written;
}

// Returns how much was written, or -1 if the text must pass instead.
static ssize_t filter_for_libc(struct guard *guard, FILE *file, struct segments *record,
                               struct text text) {
    const struct libc_output *output = libc_output_to(guard, file);
    struct context context;
    if (!context_begin_on_file(&context, guard, output != NULL ? output->file : file, 0)) {
        return -1;
    }
    const bool is_same_file = context.file == file;
    struct flush flush = {.reason = reason_for(output)};
    context.file = file;
    if (!is_same_file || !file_is_pending(file, text)) {
        return (ssize_t)flush_unbuffered(&context, text);
    }
    if (record != NULL) {
        context.segments = record;
        flush.length = length_of_whole_buffer(&context);
    } else {
        context_set_caller(&context, NULL);
        flush.extra.text = text;
    }
    return (ssize_t)run_flush(&context, &flush);
}

// The four functions that take the place of stdio's system calls.

static ssize_t write_for_file(FILE *file, const void *bytes, ssize_t length) {
    const struct text text = {bytes, (size_t)length};
    const int fd = file_descriptor(file);
    // libc's own flush at exit takes no lock, so it must stay out of the record.
    const bool is_locked = !process.is_exiting || thread_is_alone();
    struct segments *record = is_locked && file_is_pending(file, text) ? segments_find(file) : NULL;
    ssize_t done = -1;
    struct guard guard;
    if (fd_lookup(fd).file != NULL &&
        (record != NULL || memory_can_be_read(text.bytes, text.length)) && guard_enter(&guard)) {
        done = filter_for_libc(&guard, file, record, text);
        guard_leave(&guard);
    }
    if (done < 0) {
        barrier_bypass(fd);
        done = file_real_io.write(file, bytes, length);
    }
    if (record != NULL) {
        segments_clear(record);
    }
    return done;
}

static ssize_t read_for_file(FILE *file, void *out, ssize_t size) {
    const int fd = file_descriptor(file);
    barrier_read(fd);
    return forwarded_note_stdio_read(fd, out, file_real_io.read(file, out, size));
}

static off64_t seek_for_file(FILE *file, off64_t offset, int whence) {
    barrier_seek(file_descriptor(file), offset, whence);
    return file_real_io.seek(file, offset, whence);
}

// stdio asks for the length before it seeks to the end, and for the block size before it has a
// buffer.
static int stat_for_file(FILE *file, void *status) {
    if (file_capacity(file) > 0) {
        barrier_position(file_descriptor(file));
    }
    return file_real_io.stat(file, status);
}

int flush_take_over_stdio(void) {
    return file_replace_io(&(struct file_io){
        .read = read_for_file,
        .write = write_for_file,
        .seek = seek_for_file,
        .stat = stat_for_file,
    });
}

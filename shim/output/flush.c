#include "output/flush.h"

#include "libc/real.h"
#include "output/barrier.h"
#include "output/descriptor.h"
#include "process/process.h"

static const struct flush BY_APPLICATION_CALL = {.reason = ASKED_FOR};

static const struct flush *flush_under_way(const struct call *call, const FILE *file) {
    const struct call *outer = call->outer;
    if (outer == NULL || outer->flush == NULL) {
        return &BY_APPLICATION_CALL;
    }
    return outer->file == file || outer->flush->is_perror ? outer->flush : &BY_APPLICATION_CALL;
}

// Whole lines keep their place after the unfinished text of the thread that printed them, and
// overtake any other's.
static struct author *author_of(const struct call *call, const struct segment *run) {
    if (thread_has_printed_alone() || run->tid == call->use.tid) {
        return call->use.author;
    }
    if (run->kind == PIECE_PASSED) {
        return NULL;
    }
    return run->kind == PIECE_PASSED_REST ? run_author(run) : run_author(run) ?: call->use.author;
}

static size_t deliver_run(struct call *call, const struct segment *run, struct text text,
                          enum flush_reason reason) {
    const struct piece piece = {.text = text,
                                .kind = run->kind,
                                .author = author_of(call, run),
                                .ends_frame = run->is_shared};
    use_caller_of(call, run);
    return enqueue_add(call, piece, reason);
}

static size_t deliver_buffer(struct call *call, struct segments *runs, struct text text,
                             enum flush_reason reason) {
    size_t done = 0;
    const size_t seen = runs != NULL && runs->length < text.length ? runs->length : text.length;
    if (runs != NULL && runs->count > runs->passed_count &&
        !watch_finds_binary(call->watch, text_from(text, seen))) {
        segments_extend_last_piece(runs, text.length);
    }
    for (size_t i = 0; runs != NULL && i < runs->count && done < text.length; i++) {
        struct segment *run = &runs->each[i];
        const size_t length = run->length < text.length - done ? run->length : text.length - done;
        const struct text part = text_slice(text, done, done + length);
        const size_t taken = run->is_delivered ? length : deliver_run(call, run, part, reason);
        done += taken;
        if (taken < length) {
            return done;
        }
        run->is_delivered = true;
    }
    filtering_set_caller(call, NULL);
    return done < text.length ? done + enqueue_add_own(call, text_from(text, done), false, reason)
                              : done;
}

static bool is_buffer_of(const FILE *file, struct text text) {
    return text.bytes == file_pending(file).bytes && !file_is_wide(file) &&
           !file_is_unbuffered(file);
}

static void begin_writing(struct call *call, const FILE *file, enum flush_reason reason) {
    call->writing.is_by_stdio = true;
    call->writing.is_cancellable = file_is_cancellable(file) && reason != EARLY;
    if (call->writing.is_cancellable && !thread_is_alone()) {
        pthread_testcancel();
    }
}

// Lines that have passed need no filter, and mostly have nothing to wait for.
// Returns how much was written, or -1 if it is not that simple.
static ssize_t write_passed(struct call *call, FILE *file, struct output_file *output_file,
                            struct text text) {
    const struct flush *flush = flush_under_way(call, file);
    const int fd = file_descriptor(file);
    if (flush->run != NULL || flush->is_perror || fd > STDERR_FILENO ||
        !enqueue_can_bypass(output_file) || !enqueue_leaves_rest_to_timer(output_file)) {
        return -1;
    }
    call->writing = (struct writing){.write_mode = BY_APPLICATION, .fd = fd};
    begin_writing(call, file, flush->reason);
    if (!call_lock_queue(call, output_file)) {
        return -1;
    }
    if (!enqueue_can_bypass(output_file)) {
        call_unlock_queue(call);
        return -1;
    }
    output_file_note_use(output_file);
    const size_t done = output_file_write(output_file, &call->writing, fd, text);
    queue_note_bypassed(&output_file->queue, text_slice(text, 0, done));
    file_note_written(file, done, false);
    if (done < text.length) {
        file_note_error(file);
        call->saved_errno = errno;
    }
    return (ssize_t)done;
}

// Returns how much was written, or -1 if the text must pass instead.
__attribute__((noinline)) static ssize_t deliver(struct call *call, FILE *file, struct segments *runs,
                                                 struct text text) {
    const struct flush *flush = flush_under_way(call, file);
    const enum flush_reason reason = flush->reason;
    const bool is_buffer = is_buffer_of(file, text);
    if (!filtering_begin(call, file_descriptor(flush->is_perror ? call->outer->file : file))) {
        return -1;
    }
    begin_writing(call, file, reason);
    if (!enqueue_begin(call)) {
        return -1;
    }
    size_t done = 0;
    if (flush->run != NULL) {
        done = deliver_run(call, flush->run, text, reason);
    } else if (is_buffer && !flush->is_perror) {
        done = deliver_buffer(call, runs, text, reason);
    } else {
        done = enqueue_add_own(call, text, !file_is_wide(file) && reason < EARLY, reason);
    }
    const struct enqueue_result result = enqueue_end(call, reason);
    done = result.has_lost_text ? 0 : done;
    file_note_written(file, done, call->has_edited);
    if (done < text.length) {
        file_note_error(file);
        call->saved_errno = result.error;
    }
    return (ssize_t)done;
}

// libc's own flush at exit takes no lock, so it must stay out of the runs.
static ssize_t write_for_file(FILE *file, const void *bytes, ssize_t length) {
    const struct text text = {bytes, (size_t)length};
    struct segments *runs = is_buffer_of(file, text) ? segments_find(file) : NULL;
    const int fd = file_descriptor(file);
    ssize_t done = -1;
    struct call call;
    const struct watched_file *watched = fd_lookup(fd).file;
    if (watched != NULL && (runs != NULL || descriptor_can_read(text)) && call_begin(&call)) {
        runs = process.is_exiting && call.outer == NULL && !thread_is_alone() ? NULL : runs;
        if (runs != NULL && segments_start_with_passed(runs, text.length)) {
            done = write_passed(&call, file, output_file_of(watched), text);
        }
        done = done < 0 ? deliver(&call, file, runs, text) : done;
        call_end(&call, 0);
    }
    if (done < 0) {
        barrier_bypass(fd);
        done = file_real_io.write(file, bytes, length);
    }
    if (runs != NULL) {
        segments_forget(runs, text.length);
    }
    return done;
}

size_t flush_unbuffered(FILE *file, struct text text) {
    ssize_t done = -1;
    struct call call;
    if (descriptor_can_read(text) && call_begin(&call)) {
        call_lock_file(&call, file);
        done = file_writes_through(file) ? deliver(&call, file, NULL, text) : -1;
        call_end(&call, 0);
    }
    return done >= 0 ? (size_t)done : real()->fwrite(text.bytes, 1, text.length, file);
}

static ssize_t read_for_file(FILE *file, void *out, ssize_t size) {
    barrier_position(file_descriptor(file));
    return file_real_io.read(file, out, size);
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

bool flush_passed(struct call *call, const struct segments *runs, enum flush_reason reason) {
    if (runs->passed_length == 0) {
        return true;
    }
    call_enter_libc(call, &(struct flush){.reason = reason});
    const bool is_written = file_flush_front(call->file, runs->passed_length);
    call_leave_libc(call);
    return is_written;
}

bool flush_all(struct call *call, enum flush_reason reason) {
    FILE *file = call->file;
    call_enter_libc(call, &(struct flush){.reason = reason});
    const bool is_written = file_is_wide(file) ? real()->fflush_unlocked(file) == 0
                                               : file_flush_front(file, file_pending(file).length);
    call_leave_libc(call);
    return is_written;
}

bool flush_with(struct call *call, const struct segments *runs, struct segment run, struct text text,
                enum flush_reason reason) {
    if (text.length == 0) {
        return true;
    }
    if (!flush_passed(call, runs, reason == EARLY ? EARLY : MORE_FOLLOWS)) {
        return false;
    }
    call_enter_libc(call, &(struct flush){.reason = reason, .run = &run});
    const bool is_written = file_write_ahead(call->file, text);
    call_leave_libc(call);
    return is_written;
}

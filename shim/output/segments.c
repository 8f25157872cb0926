#include "output/segments.h"

#include "base/memory.h"

struct segments *_Atomic all_segments[MAX_FILES];
static struct lock adding;

__attribute__((noinline)) static struct segments *add(FILE *file) {
    if (!lock_acquire(&adding, LOCK_TIMEOUT_MS)) {
        return NULL;
    }
    struct segments *runs = NULL;
    for (size_t i = 0; runs == NULL && i < MAX_FILES; i++) {
        if (all_segments[i] == NULL) {
            all_segments[i] = memory_allocate_zeroed(1, sizeof *runs);
        }
        if (all_segments[i] == NULL) {
            break;
        }
        if (all_segments[i]->file == NULL) {
            runs = all_segments[i];
            runs->bit = 1U << i;
            runs->file = file;
        }
    }
    lock_release(&adding);
    return runs;
}

struct segments *segments_find_or_add(FILE *file) {
    return segments_find(file) ?: add(file);
}

struct segments *segments_at(size_t place) {
    struct segments *runs = all_segments[place];
    return runs != NULL && runs->file != NULL ? runs : NULL;
}

void segments_remove(struct segments *runs) {
    segments_forget(runs, SIZE_MAX);
    runs->file = NULL;
}

static void shift(struct segments *runs, size_t to, size_t from) {
    const size_t moved = from < runs->count ? runs->count - from : 0;
    if (moved > 0) {
        memmove(&runs->each[to], &runs->each[from], moved * sizeof *runs->each);
    }
    runs->count = to + moved;
}

static void note_passed(struct segments *runs, const struct segment *run, size_t length) {
    struct segment *last = runs->passed_count > 0 ? &runs->each[runs->passed_count - 1] : NULL;
    if (last != NULL && last->kind == PIECE_PASSED && run->kind == PIECE_PASSED &&
        !last->is_delivered) {
        last->length += length;
        last->tid = last->tid == run->tid ? run->tid : 0;
    } else {
        shift(runs, runs->passed_count + 1, runs->passed_count);
        runs->each[runs->passed_count] = *run;
        runs->each[runs->passed_count++].length = length;
    }
    runs->passed_length += length;
    runs->length += length;
}

bool segments_add_passed(struct segments *runs, struct segment run, struct text text) {
    if (runs->count == MAX_SEGMENTS || !file_insert(runs->file, runs->passed_length, text)) {
        return false;
    }
    note_passed(runs, &run, text.length);
    return true;
}

// A thread that has begun a line of its own goes on with that.
static bool may_continue_shared(const struct segments *runs, const struct author *author) {
    bool has_own_line = false;
    for (size_t i = runs->passed_count; i < runs->count; i++) {
        const struct segment *run = &runs->each[i];
        has_own_line |= run->tid == author->tid && !run->is_shared;
    }
    return !has_own_line;
}

void segments_pass_all(struct segments *runs, struct segment run) {
    runs->count = runs->passed_count;
    runs->length = runs->passed_length;
    note_passed(runs, &run, file_pending(runs->file).length - runs->passed_length);
}

void segments_close_piece(struct segments *runs) {
    const char *open_end = runs->open_end;
    if (open_end == NULL) {
        return;
    }
    runs->open_end = NULL;
    atomic_store_explicit(&runs->open_tid, 0, memory_order_relaxed);
    // A signal handler may have come between the two stores of fast_path_continue.
    const struct text pending = file_pending(runs->file);
    const size_t end = (uintptr_t)open_end - (uintptr_t)pending.bytes;
    if (end <= pending.length) {
        segments_extend_last_piece(runs, end);
    }
}

bool segments_add_piece(struct segments *runs, struct segment run, struct text text) {
    if (runs->count == MAX_SEGMENTS || !file_insert(runs->file, runs->length, text)) {
        return false;
    }
    struct segment *last = runs->count > runs->passed_count ? &runs->each[runs->count - 1] : NULL;
    if (last != NULL && !last->is_delivered &&
        (last->tid == run.tid || (last->is_shared && may_continue_shared(runs, run.author)))) {
        last->length += text.length;
        last->is_shared |= run.is_shared;
    } else {
        run.length = text.length;
        run.is_from_stack = false;
        runs->each[runs->count++] = run;
    }
    runs->length += text.length;
    return true;
}

static void remove_piece(struct segments *runs, size_t index, size_t offset) {
    file_remove(runs->file, offset, runs->each[index].length);
    runs->length -= runs->each[index].length;
    shift(runs, index, index + 1);
}

void segments_remove_pieces(struct segments *runs) {
    if (runs->count > runs->passed_count) {
        file_remove(runs->file, runs->passed_length, runs->length - runs->passed_length);
        runs->count = runs->passed_count;
        runs->length = runs->passed_length;
    }
}

struct segment segments_take_pieces(struct segments *runs, const struct author *author, bool takes_shared) {
    struct segment first = {0};
    size_t offset = runs->passed_length;
    buffer_trim(&runs->line);
    takes_shared = takes_shared && may_continue_shared(runs, author);
    for (size_t i = runs->passed_count; i < runs->count;) {
        const struct segment *run = &runs->each[i];
        const struct text pending = file_pending(runs->file);
        const bool is_wanted = run->is_shared ? takes_shared : run->tid == author->tid;
        if (is_wanted && !run->is_delivered && offset + run->length <= pending.length &&
            buffer_append(&runs->line, text_slice(pending, offset, offset + run->length))) {
            first = first.length > 0 ? first : *run;
            remove_piece(runs, i, offset);
        } else {
            offset += run->length;
            i++;
        }
    }
    return first;
}

struct text segments_take_unseen(struct segments *runs) {
    const struct text pending = file_pending(runs->file);
    segments_close_piece(runs);
    buffer_trim(&runs->unseen);
    // Something has emptied the buffer without writing it.
    if (pending.length < runs->length) {
        segments_forget(runs, SIZE_MAX);
    }
    const struct text unseen = text_from(pending, runs->length);
    if (unseen.length > 0 && buffer_append(&runs->unseen, unseen)) {
        file_remove(runs->file, runs->length, unseen.length);
    }
    return buffer_text(&runs->unseen);
}

void segments_extend_last_piece(struct segments *runs, size_t end) {
    struct segment *last = runs->count > runs->passed_count ? &runs->each[runs->count - 1] : NULL;
    if (last != NULL && !last->is_delivered && end > runs->length) {
        last->length += end - runs->length;
        runs->length = end;
    }
}

void segments_forget(struct segments *runs, size_t length) {
    const bool keeps_pieces = length == runs->passed_length;
    shift(runs, 0, keeps_pieces ? runs->passed_count : MAX_SEGMENTS);
    runs->length = keeps_pieces ? runs->length - length : 0;
    runs->open_end = NULL;
    runs->passed_count = 0;
    runs->passed_length = 0;
}

static void leave_pieces_to_parent(struct segments *runs, const struct author *survivor,
                                   pid_t parents_tid) {
    size_t offset = 0;
    for (size_t i = 0; i < runs->count;) {
        struct segment *run = &runs->each[i];
        const bool is_own = survivor != NULL && run->tid == parents_tid;
        if (is_own || run->is_shared || i < runs->passed_count) {
            run->tid = is_own ? survivor->tid : 0;
            offset += run->length;
            i++;
        } else {
            remove_piece(runs, i, offset);
        }
    }
}

// Another thread may have been using the scratch space.
void segments_after_fork(const struct author *survivor, pid_t parents_tid) {
    lock_reset(&adding);
    for (size_t i = 0; i < MAX_FILES; i++) {
        struct segments *runs = segments_at(i);
        if (runs != NULL) {
            runs->unseen = runs->line = runs->passed = (struct buffer){0};
            segments_close_piece(runs);
            leave_pieces_to_parent(runs, survivor, parents_tid);
        }
    }
}

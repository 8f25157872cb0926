// Between two calls on a record these hold. check_invariants asserts them in test builds.
//
//   1. The segments cover a prefix of the FILE's buffer, the passed lines first.
//   2. No piece is empty or has passed, and each has an author.
//   3. A piece that can grow has the text of one thread, and only the last one is open.
//
// libc or the application can empty a buffer without the shim's knowledge, which breaks the first.
// So every edit of the buffer is checked against its bounds, and `repair` starts the record afresh.
#include "output/segments.h"

#include "base/memory.h"

enum {
    // The text of further FILEs is filtered when it is flushed.
    MAX_FILES = 16,
    MAX_PIECES = 128,
    MAX_PIECES_PER_CALL = 8,
};

// A record is never freed, only reused for another FILE.
struct segments {
    FILE *_Atomic file; // NULL while it is unused
    struct lock visit;  // keeps `file` open for a thread that is not printing to it
    uint32_t bit;
    struct segment passed;
    // The last piece, if it can grow, and where it ends in the FILE's buffer.
    struct segment *open;
    const char *open_end;
    size_t count;
    struct segment pieces[MAX_PIECES];
};

// Those that exist come first.
static struct segments *_Atomic records[MAX_FILES];
static struct lock opening;

static size_t offset_of_piece(const struct segments *record, size_t index) {
    size_t offset = record->passed.length;
    for (size_t i = 0; i < index; i++) {
        offset += record->pieces[i].length;
    }
    return offset;
}

static size_t seen_length(const struct segments *record) {
    return offset_of_piece(record, record->count);
}

#ifdef QUIET_CHECKED
#include <assert.h>

static void check_invariants(const struct segments *record) {
    assert(seen_length(record) <= file_pending(record->file).length);                   // 1
    assert(record->open == NULL || record->open == &record->pieces[record->count - 1]); // 3
    assert(record->passed.has_passed && record->count <= MAX_PIECES);
    for (size_t i = 0; i < record->count; i++) {
        const struct segment *piece = &record->pieces[i];
        assert(piece->length > 0 && !piece->has_passed && piece->author != NULL); // 2
        assert(!piece->can_grow || !piece->is_shared);                            // 3
    }
}
#else
static void check_invariants(const struct segments *record) {
    (void)record;
}
#endif

void segments_clear(struct segments *record) {
    record->open = NULL;
    record->count = 0;
    record->passed = (struct segment){.has_passed = true};
}

static void repair(struct segments *record) {
    if (file_pending(record->file).length < seen_length(record)) {
        segments_clear(record);
    }
}

struct segments *segments_find(const FILE *file) {
    for (size_t i = 0; i < MAX_FILES; i++) {
        struct segments *record = records[i];
        if (record == NULL || record->file == file) {
            return record;
        }
    }
    return NULL;
}

static struct segments *find_unused(void) {
    for (size_t i = 0; i < MAX_FILES; i++) {
        struct segments *record = records[i] ?: memory_allocate_zeroed(1, sizeof *record);
        if (record == NULL) {
            return NULL;
        }
        if (record->file == NULL) {
            record->bit = 1U << i;
            records[i] = record;
            return record;
        }
    }
    return NULL;
}

struct segments *segments_open(FILE *file) {
    struct segments *record = segments_find(file);
    if (record != NULL) {
        repair(record);
    } else if (lock_acquire(&opening, LOCK_TIMEOUT_MS)) {
        record = find_unused();
        if (record != NULL) {
            segments_clear(record);
            record->file = file;
        }
        lock_release(&opening);
    }
    return record;
}

// A visitor that keeps the lock beyond the timeout is blocked in a write, with the FILE locked.
// Then libc's fclose waits for it.
void segments_close(const FILE *file) {
    struct segments *record = segments_find(file);
    if (record == NULL) {
        return;
    }
    const bool is_locked = lock_acquire(&record->visit, LOCK_TIMEOUT_MS);
    record->file = NULL;
    if (is_locked) {
        lock_release(&record->visit);
    }
}

uint32_t segments_bit(const struct segments *record) {
    return record->bit;
}

void segments_for_each(uint32_t bits, void (*visit)(FILE *file, void *argument), void *argument) {
    for (size_t i = 0; i < MAX_FILES && bits >> i != 0; i++) {
        struct segments *record = records[i];
        if (record != NULL && (bits & record->bit) != 0 &&
            lock_acquire(&record->visit, LOCK_TIMEOUT_MS)) {
            if (record->file != NULL) {
                visit(record->file, argument);
            }
            lock_release(&record->visit);
        }
    }
}

bool segments_are_full(const struct segments *record) {
    return record->count + MAX_PIECES_PER_CALL > MAX_PIECES;
}

bool segments_are_complete(const struct segments *record) {
    return seen_length(record) == file_pending(record->file).length && !segments_are_full(record);
}

const struct segment *segments_passed(const struct segments *record) {
    return &record->passed;
}

size_t segments_piece_count(const struct segments *record) {
    return record->count;
}

const struct segment *segments_piece_of(const struct segments *record, pid_t tid) {
    for (size_t i = 0; i < record->count; i++) {
        if (record->pieces[i].tid == tid) {
            return &record->pieces[i];
        }
    }
    return NULL;
}

bool segments_have_shared_piece_of_other(const struct segments *record, pid_t tid) {
    for (size_t i = 0; i < record->count; i++) {
        if (record->pieces[i].is_shared && record->pieces[i].tid != tid) {
            return true;
        }
    }
    return false;
}

struct text segments_text(const struct segments *record, const struct segment *piece) {
    const struct text pending = file_pending(record->file);
    const size_t start = offset_of_piece(record, (size_t)(piece - record->pieces));
    const size_t end = start + piece->length;
    return end <= pending.length ? text_slice(pending, start, end) : text_of("");
}

struct text segments_unseen(struct segments *record) {
    repair(record);
    return text_from(file_pending(record->file), seen_length(record));
}

static struct segment *last_piece(struct segments *record) {
    return record->count > 0 ? &record->pieces[record->count - 1] : NULL;
}

static void count_as_passed(struct segments *record, pid_t tid, size_t length) {
    struct segment *passed = &record->passed;
    passed->tid = passed->length == 0 || passed->tid == tid ? tid : 0;
    passed->length += length;
}

static void forget_piece(struct segments *record, size_t index) {
    record->open = NULL;
    record->count--;
    memmove(&record->pieces[index], &record->pieces[index + 1],
            (record->count - index) * sizeof *record->pieces);
}

static void remove_piece(struct segments *record, size_t index) {
    file_remove(record->file, offset_of_piece(record, index), record->pieces[index].length);
    forget_piece(record, index);
}

bool segments_add_passed(struct segments *record, pid_t tid, struct text text) {
    if (!file_insert(record->file, record->passed.length, text)) {
        return false;
    }
    count_as_passed(record, tid, text.length);
    record->passed.stays_behind_queue |= !text_ends_with(text, '\n');
    check_invariants(record);
    return true;
}

// A thread that has begun a line of its own goes on with that, and leaves shared pieces alone.
static bool continues_shared_piece(const struct segments *record, pid_t tid) {
    bool has_shared_piece = false;
    for (size_t i = 0; i < record->count; i++) {
        if (record->pieces[i].tid == tid && !record->pieces[i].is_shared) {
            return false;
        }
        has_shared_piece |= record->pieces[i].is_shared;
    }
    return has_shared_piece;
}

bool segments_add_piece(struct segments *record, struct segment piece, struct text text) {
    if (record->count == MAX_PIECES || !file_insert(record->file, seen_length(record), text)) {
        return false;
    }
    struct segment *last = last_piece(record);
    piece.is_shared |= continues_shared_piece(record, piece.tid);
    if (last != NULL && (last->tid == piece.tid || (last->is_shared && piece.is_shared))) {
        last->length += text.length;
        last->is_shared |= piece.is_shared;
        last->can_grow = piece.can_grow && !last->is_shared;
    } else {
        // Copying `piece` as a whole would stall on the fields that were just stored one by one.
        record->pieces[record->count++] = (struct segment){
            .length = text.length,
            .author = piece.author,
            .tid = piece.tid,
            .caller = piece.caller,
            .is_shared = piece.is_shared,
            .can_grow = piece.can_grow && !piece.is_shared,
        };
    }
    record->open = last_piece(record)->can_grow ? last_piece(record) : NULL;
    record->open_end = file_end(record->file);
    check_invariants(record);
    return true;
}

pid_t segments_open_piece_owner(const struct segments *record) {
    return record->open != NULL ? record->open->tid : 0;
}

bool segments_grow_piece(struct segments *record, FILE *file, struct text text) {
    struct segment *piece = record->open;
    if (piece == NULL || record->open_end != file_end(file) || short_text_has_newline(text) ||
        !file_append(file, text)) {
        return false;
    }
    piece->length += text.length;
    record->open_end = file_end(file);
    return true;
}

struct segment segments_take_line(struct segments *record, const struct author *author,
                                  bool takes_shared, struct buffer *line) {
    struct segment first = {0};
    size_t offset = record->passed.length;
    takes_shared = takes_shared && continues_shared_piece(record, author->tid);
    buffer_trim(line);
    for (size_t i = 0; i < record->count;) {
        const struct segment piece = record->pieces[i];
        const struct text pending = file_pending(record->file);
        const bool is_wanted = piece.is_shared ? takes_shared : piece.tid == author->tid;
        if (is_wanted && offset + piece.length <= pending.length &&
            buffer_append(line, text_slice(pending, offset, offset + piece.length))) {
            first = first.length > 0 ? first : piece;
            remove_piece(record, i);
        } else {
            offset += piece.length;
            i++;
        }
    }
    check_invariants(record);
    return first;
}

void segments_take_unseen(struct segments *record, struct buffer *unseen) {
    buffer_trim(unseen);
    if (buffer_append(unseen, segments_unseen(record))) {
        file_remove(record->file, seen_length(record), unseen->length);
    }
    check_invariants(record);
}

void segments_join_unseen(struct segments *record) {
    const size_t length = segments_unseen(record).length;
    if (record->count > 0) {
        last_piece(record)->length += length;
    }
    check_invariants(record);
}

void segments_share_last_piece(struct segments *record, pid_t tid) {
    struct segment *last = last_piece(record);
    if (last != NULL && last->tid != tid) {
        last->is_shared = true;
        last->can_grow = false;
        record->open = NULL;
    }
}

void segments_keep_behind_queue(struct segments *record) {
    record->passed.stays_behind_queue = true;
}

void segments_release_pieces(struct segments *record, pid_t tid) {
    while (segments_piece_of(record, tid) != NULL) {
        count_as_passed(record, record->pieces[0].tid, record->pieces[0].length);
        segments_keep_behind_queue(record);
        forget_piece(record, 0);
    }
    check_invariants(record);
}

void segments_pass_all(struct segments *record, pid_t tid) {
    record->open = NULL;
    record->count = 0;
    count_as_passed(record, tid, file_pending(record->file).length - record->passed.length);
    check_invariants(record);
}

void segments_drop_pieces(struct segments *record) {
    while (record->count > 0) {
        remove_piece(record, record->count - 1);
    }
    check_invariants(record);
}

const struct segment *segments_front(struct segments *record) {
    repair(record);
    if (record->passed.length > 0) {
        return &record->passed;
    }
    return record->count > 0 ? &record->pieces[0] : NULL;
}

void segments_remove_front(struct segments *record) {
    if (record->passed.length > 0) {
        file_remove(record->file, 0, record->passed.length);
        record->passed = (struct segment){.has_passed = true};
    } else if (record->count > 0) {
        remove_piece(record, 0);
    }
    check_invariants(record);
}

// The surviving thread has a new id. The other ids are set to 0, as no thread has them any more.
static void keep_own_pieces(struct segments *record, pid_t old_tid, pid_t new_tid) {
    repair(record);
    for (size_t i = record->count; i-- > 0;) {
        struct segment *piece = &record->pieces[i];
        if (piece->tid != old_tid && !piece->is_shared) {
            remove_piece(record, i);
        } else {
            piece->tid = piece->tid == old_tid ? new_tid : 0;
        }
    }
    record->passed.tid = record->passed.tid == old_tid ? new_tid : 0;
}

void segments_after_fork(const struct author *survivor, pid_t parents_tid) {
    lock_reset(&opening);
    for (size_t i = 0; i < MAX_FILES && records[i] != NULL; i++) {
        lock_reset(&records[i]->visit);
        if (records[i]->file != NULL) {
            keep_own_pieces(records[i], parents_tid, survivor != NULL ? survivor->tid : 0);
        }
    }
}

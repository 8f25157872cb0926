// Who printed which of the bytes that wait in a FILE's buffer, and how far they have been filtered.
// The text itself stays where libc has it:
//
//     [ lines that have passed | pieces of unfinished lines | bytes that no hook has seen ]
//
// Everything but finding a FILE's runs needs the FILE's lock.
#pragma once

#include "libc/file.h"
#include "output/queue.h"

enum {
    // The text of further FILEs is filtered when it is flushed.
    MAX_FILES = 16,
    MAX_SEGMENTS = 128,
};

struct segment {
    size_t length;
    enum piece_kind kind;
    pid_t tid; // 0 for passed lines of several threads
    struct author *author;
    const struct caller *caller; // NULL if no rule could ask
    bool is_from_stack;          // the calling code prints it; never so once it is in the buffer
    bool is_shared;              // whoever prints next continues this piece
    bool is_delivered;           // by a flush that was then cancelled
};

struct segments {
    FILE *_Atomic file;
    uint32_t bit; // its own, among all FILEs
    size_t count;
    size_t length;
    size_t passed_count;
    size_t passed_length;

    // While this is not NULL, the last piece really reaches up to here, and `open_tid` may add to
    // it with a single store. All else starts with segments_close_piece, which counts those bytes in.
    const char *open_end;
    _Atomic pid_t open_tid;

    struct segment each[MAX_SEGMENTS];

    // Scratch space for one call.
    struct buffer unseen;
    struct buffer line;
    struct buffer passed;
};

// Those that exist come first.
extern struct segments *_Atomic all_segments[MAX_FILES];

// NULL if the FILE has none.
static inline struct segments *segments_find(const FILE *file) {
    for (size_t i = 0; i < MAX_FILES; i++) {
        struct segments *runs = all_segments[i];
        if (runs == NULL || runs->file == file) {
            return runs;
        }
    }
    return NULL;
}

// NULL if there are too many FILEs, or memory ran out.
struct segments *segments_find_or_add(FILE *file);
// NULL if that place is free.
struct segments *segments_at(size_t place);
void segments_remove(struct segments *runs);

// NULL if the thread has ended.
static inline struct author *run_author(const struct segment *run) {
    return run->author != NULL && run->author->tid == run->tid ? run->author : NULL;
}

// A call adds no more than this leaves room for.
static inline bool segments_are_many(const struct segments *runs) {
    return runs->count + 8 > MAX_SEGMENTS;
}

static inline bool segments_end_in_piece_of(const struct segments *runs, pid_t tid) {
    if (runs->count == runs->passed_count) {
        return false;
    }
    const struct segment *last = &runs->each[runs->count - 1];
    return last->tid == tid && !last->is_shared && !last->is_delivered;
}

// Whether the first `length` bytes are whole lines that have passed, and nothing else.
static inline bool segments_start_with_passed(const struct segments *runs, size_t length) {
    const struct segment *first = &runs->each[0];
    return runs->passed_count == 1 && first->length == length && first->kind == PIECE_PASSED &&
           !first->is_delivered;
}

void segments_close_piece(struct segments *runs);

// All that follows the passed lines in the buffer has passed too, as `run`.
void segments_pass_all(struct segments *runs, struct segment run);

void segments_remove_pieces(struct segments *runs);

// These put the text in the buffer as `run`, whose length they set. False if there is no room.
bool segments_add_passed(struct segments *runs, struct segment run, struct text text);
bool segments_add_piece(struct segments *runs, struct segment run, struct text text);

// Moves the author's pieces and the shared ones to the end of `line`. Returns the first of them.
struct segment segments_take_pieces(struct segments *runs, const struct author *author, bool takes_shared);

// Takes the bytes that no hook has seen out of the buffer.
struct text segments_take_unseen(struct segments *runs);

// Takes the bytes up to `end` that no hook has seen for more of the last piece, if there is one.
void segments_extend_last_piece(struct segments *runs, size_t end);

// So many bytes have left the front of the buffer.
void segments_forget(struct segments *runs, size_t length);

// Another thread's unfinished line is the parent's to write.
void segments_after_fork(const struct author *survivor, pid_t parents_tid);

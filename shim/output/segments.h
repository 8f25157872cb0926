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
    MAX_RUNS = 128,
};

struct run {
    size_t length;
    enum piece_kind kind;
    pid_t tid; // 0 for passed lines of several threads
    struct author *author;
    const struct caller *caller; // NULL if no rule could ask
    bool is_from_stack;          // the calling code prints it; never so once it is in the buffer
    bool is_shared;              // whoever prints next continues this piece
    bool is_delivered;           // by a flush that was then cancelled
};

struct runs {
    FILE *_Atomic file;
    uint32_t bit; // its own, among all FILEs
    size_t count;
    size_t length;
    size_t passed_count;
    size_t passed_length;

    // While this is not NULL, the last piece really reaches up to here, and `open_tid` may add to
    // it with a single store. All else starts with runs_close_piece, which counts those bytes in.
    const char *open_end;
    _Atomic pid_t open_tid;

    struct run each[MAX_RUNS];

    // Scratch space for one call.
    struct buffer unseen;
    struct buffer line;
    struct buffer passed;
};

// Those that exist come first.
extern struct runs *_Atomic all_runs[MAX_FILES];

// NULL if the FILE has none.
static inline struct runs *runs_find(const FILE *file) {
    for (size_t i = 0; i < MAX_FILES; i++) {
        struct runs *runs = all_runs[i];
        if (runs == NULL || runs->file == file) {
            return runs;
        }
    }
    return NULL;
}

// NULL if there are too many FILEs, or memory ran out.
struct runs *runs_find_or_add(FILE *file);
// NULL if that place is free.
struct runs *runs_at(size_t place);
void runs_remove(struct runs *runs);

// NULL if the thread has ended.
static inline struct author *run_author(const struct run *run) {
    return run->author != NULL && run->author->tid == run->tid ? run->author : NULL;
}

// A call adds no more than this leaves room for.
static inline bool runs_are_many(const struct runs *runs) {
    return runs->count + 8 > MAX_RUNS;
}

static inline bool runs_end_in_piece_of(const struct runs *runs, pid_t tid) {
    if (runs->count == runs->passed_count) {
        return false;
    }
    const struct run *last = &runs->each[runs->count - 1];
    return last->tid == tid && !last->is_shared && !last->is_delivered;
}

// Whether the first `length` bytes are whole lines that have passed, and nothing else.
static inline bool runs_start_with_passed(const struct runs *runs, size_t length) {
    const struct run *first = &runs->each[0];
    return runs->passed_count == 1 && first->length == length && first->kind == PIECE_PASSED &&
           !first->is_delivered;
}

void runs_close_piece(struct runs *runs);

// All that follows the passed lines in the buffer has passed too, as `run`.
void runs_pass_all(struct runs *runs, struct run run);

void runs_remove_pieces(struct runs *runs);

// These put the text in the buffer as `run`, whose length they set. False if there is no room.
bool runs_add_passed(struct runs *runs, struct run run, struct text text);
bool runs_add_piece(struct runs *runs, struct run run, struct text text);

// Moves the author's pieces and the shared ones to the end of `line`. Returns the first of them.
struct run runs_take_pieces(struct runs *runs, const struct author *author, bool takes_shared);

// Takes the bytes that no hook has seen out of the buffer.
struct text runs_take_unseen(struct runs *runs);

// Takes the bytes up to `end` that no hook has seen for more of the last piece, if there is one.
void runs_extend_last_piece(struct runs *runs, size_t end);

// So many bytes have left the front of the buffer.
void runs_forget(struct runs *runs, size_t length);

// Another thread's unfinished line is the parent's to write.
void runs_after_fork(const struct author *survivor, pid_t parents_tid);

// The shim's record of one FILE: who printed which of the bytes in its buffer, and how far they
// have been filtered. The text itself stays where libc has it:
//
//     [ lines that have passed | pieces of unfinished lines | bytes that no hook has seen ]
//
// The passed lines are one segment, and each piece is another. Unseen bytes come from inline
// putc_unlocked and from libc itself. A piece has whole lines only if they came behind a blocked
// write. A function that takes a record needs the lock of its FILE.
#pragma once

#include "libc/file.h"
#include "output/queue_state.h"

struct segments;

struct segment {
    size_t length;
    struct author *author;       // of a piece
    pid_t tid;                   // the author's when it printed the text; 0 for several threads
    const struct caller *caller; // NULL if no rule could ask
    bool has_passed;
    bool is_shared; // whichever thread prints next continues this piece
    // It has passed, but may continue text in the queue, so it must not overtake any.
    bool stays_behind_queue;
    bool can_grow; // segments_grow_piece may add to it
};

// NULL if the segment's thread has ended.
static inline struct author *segment_author(const struct segment *segment) {
    return segment->author != NULL && segment->author->tid == segment->tid ? segment->author : NULL;
}

// NULL if the FILE has no record.
struct segments *segments_find(const FILE *file);
// Finds or creates the record. NULL if 16 FILEs have one already, or memory ran out.
struct segments *segments_open(FILE *file);
// Call before the FILE is freed. It waits for a segments_for_each that is using the FILE.
void segments_close(const FILE *file);

// A bit of its own for each record, so that a thread can note where it has pieces.
uint32_t segments_bit(const struct segments *record);
// Calls `visit` for the FILEs whose bit is in `bits`. A FILE cannot be closed during its visit.
void segments_for_each(uint32_t bits, void (*visit)(FILE *file, void *argument), void *argument);

// Whether the record covers the FILE's whole buffer, and has room for what one call may add.
bool segments_are_complete(const struct segments *record);
bool segments_are_full(const struct segments *record);

// The passed lines. Their length may be 0.
const struct segment *segments_passed(const struct segments *record);
size_t segments_piece_count(const struct segments *record);
// The thread's first piece, or NULL.
const struct segment *segments_piece_of(const struct segments *record, pid_t tid);
bool segments_have_shared_piece_of_other(const struct segments *record, pid_t tid);
struct text segments_text(const struct segments *record, const struct segment *piece);
struct text segments_unseen(struct segments *record);

// These put text in the FILE's buffer, and return false if there is no room. They set the length.
bool segments_add_passed(struct segments *record, pid_t tid, struct text text);
bool segments_add_piece(struct segments *record, struct segment piece, struct text text);

// Adds text without a newline to the last piece, if that can grow. The calling thread must own it.
// Like libc's putc, this leaves all in order after every step, so it needs no guard.
bool segments_grow_piece(struct segments *record, FILE *file, struct text text);
pid_t segments_open_piece_owner(const struct segments *record);

// Moves the author's pieces out of the FILE's buffer into `line`, and with `takes_shared` the
// shared ones too. Returns the first of them, whose length is 0 if there was none.
struct segment segments_take_line(struct segments *record, const struct author *author,
                                  bool takes_shared, struct buffer *line);

// Moves the unseen bytes out of the FILE's buffer into `unseen`.
void segments_take_unseen(struct segments *record, struct buffer *unseen);
// Counts the unseen bytes as more of the last piece, if there is one.
void segments_join_unseen(struct segments *record);
// Lets any thread continue the last piece, unless it is this thread's.
void segments_share_last_piece(struct segments *record, pid_t tid);

void segments_keep_behind_queue(struct segments *record);
// Counts the thread's pieces as passed, with all that stands before them.
void segments_release_pieces(struct segments *record, pid_t tid);
// Counts all that is in the buffer as passed. What had not passed before is that thread's.
void segments_pass_all(struct segments *record, pid_t tid);
// Removes all pieces from the FILE's buffer.
void segments_drop_pieces(struct segments *record);

// The segment at the front of the buffer, or NULL if only unseen bytes are left.
const struct segment *segments_front(struct segments *record);
// Removes that segment and its text, once it has been flushed.
void segments_remove_front(struct segments *record);
// Forgets all segments, for a buffer that libc is about to empty.
void segments_clear(struct segments *record);

// In the child of a fork, drops other threads' pieces, which are the parent's to write.
void segments_after_fork(const struct author *survivor, pid_t parents_tid);

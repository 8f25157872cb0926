// A watched file as a place to write to: its queue, its locks, and how long a write may wait.
//
// The order of locks: libc's list of FILEs, a FILE, one queue, one write lock, and last those that
// are held for a moment only (rules, destinations, memory). Nothing waits for ever but the
// application's own call, behind a reader that it would have waited for anyway.
#pragma once

#include "output/queue.h"
#include "process/fd_table.h"

// On whose time a write happens, which decides how long it may block and what it may raise.
enum write_mode {
    BY_APPLICATION, // its own output call: blocks, fails and raises signals as that would
    AT_BARRIER,     // catching up on writes that the application believes done
    WHILE_ENDING,   // the same, but must not keep the process from its end
    IN_BACKGROUND,  // the timer, which never waits
};

struct output_file {
    struct queue queue;
    _Atomic uint32_t uses; // by the application

    // A pipe or socket may mix a write of more than PIPE_BUF bytes with any other.
    struct lock write_lock;
    _Atomic bool is_in_line; // the last byte that this process wrote ended none
    _Atomic bool is_stalled; // a routed message has waited in vain for the reader

    _Atomic int64_t next_check_ms;
    _Atomic bool would_fail;
};

extern struct output_file output_files[MAX_WATCHED_FILES];

static inline struct output_file *output_file_of(const struct watched_file *file) {
    return &output_files[file - watched_files];
}

static inline struct watched_file *output_file_watched(const struct output_file *output_file) {
    return &watched_files[output_file - output_files];
}

// With the queue's lock held.
static inline void output_file_note_use(struct output_file *output_file) {
    atomic_store_explicit(&output_file->uses, output_file->uses + 1, memory_order_relaxed);
}

// Whether any queue holds text. It takes no lock.
bool output_files_hold_text(void);

// How a caller waits and writes.
struct writing {
    enum write_mode write_mode;
    int fd; // the application's, or -1
    bool is_by_stdio;
    bool persists; // it goes on after a short write, as stdio always does
    bool is_cancellable;
};

// False if the holder seems to be stuck, or is the calling thread.
bool output_file_lock_queue(struct output_file *output_file, const struct writing *writing);

// Returns how much was written; errno says why if that is not all.
size_t output_file_write(struct output_file *output_file, const struct writing *writing, int fd,
                         struct text text);

// Writes a routed message to stdout or stderr. Returns 0 or an errno value.
int output_file_write_routed(enum stream stream, struct text bytes);

// Whether a write is likely to fail, so that holding text would hide the error from its call.
bool output_file_would_fail(struct output_file *output_file, int fd);

void output_files_after_fork(void);

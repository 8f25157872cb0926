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

struct log {
    struct queue queue;
    _Atomic uint32_t uses; // by the application

    // A pipe or socket may mix a write of more than PIPE_BUF bytes with any other.
    struct lock write_lock;
    _Atomic bool is_in_line; // the last byte that this process wrote ended none
    _Atomic bool is_stalled; // a routed message has waited in vain for the reader

    _Atomic int64_t next_check_ms;
    _Atomic bool would_fail;
};

extern struct log logs[MAX_WATCHED_FILES];

static inline struct log *log_of(const struct watched_file *file) {
    return &logs[file - watched_files];
}

static inline struct watched_file *log_file(const struct log *log) {
    return &watched_files[log - logs];
}

// With the queue's lock held.
static inline void log_note_use(struct log *log) {
    atomic_store_explicit(&log->uses, log->uses + 1, memory_order_relaxed);
}

// Whether any queue holds text. It takes no lock.
bool logs_hold_text(void);

// How a caller waits and writes.
struct writing {
    enum write_mode write_mode;
    int fd; // the application's, or -1
    bool is_by_stdio;
    bool persists; // it goes on after a short write, as stdio always does
    bool is_cancellable;
};

// False if the holder seems to be stuck, or is the calling thread.
bool log_lock_queue(struct log *log, const struct writing *writing);

// Returns how much was written; errno says why if that is not all.
size_t log_write(struct log *log, const struct writing *writing, int fd, struct text text);

// Writes a routed message to stdout or stderr. Returns 0 or an errno value.
int log_write_routed(enum stream stream, struct text bytes);

// Whether a write is likely to fail, so that holding text would hide the error from its call.
bool log_would_fail(struct log *log, int fd);

void logs_after_fork(void);

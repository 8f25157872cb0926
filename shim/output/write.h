// The one way from a queue to its file's descriptors, and how long each write may wait.
//
// Locks are taken in this order: libc's list of FILEs, a FILE's record, the FILE, one queue, one
// write lock, and last those that are held for a moment only (rules, destinations, memory).
#pragma once

#include "output/queue.h"
#include "process/fd_table.h"

// How long a thread waits for the reader, and for another thread that is blocked in a write. The
// aim is to wait exactly when the application would have waited without the shim.
enum wait_mode {
    WAIT_AS_APPLICATION, // its own output call: blocks, fails and raises signals as that would
    WAIT_FOR_OWN_TEXT,   // for the reader, as its write would have, but not for another thread
    WAIT_BEFORE_LOSS,    // the same, and for another thread for as long as its calls keep returning
    WAIT_BRIEFLY,        // a second for either, as the process is failing or has been signalled
    WAIT_NEVER,          // for neither: the text stays in the queue
};

struct write_options {
    enum wait_mode wait_mode;
    bool is_by_stdio;
    bool is_cancellable;
    bool may_fall_short; // the application will offer the rest again
};

// What the output path keeps for each watched file.
struct output_file {
    struct queue queue;
    _Atomic uint32_t uses; // counts the application's output calls, to tell quiet from busy

    // A pipe or socket may mix a write of more than PIPE_BUF bytes with any other.
    struct lock write_lock;
    _Atomic int writing_fd;  // plus 1, during a write that could block
    _Atomic bool is_in_line; // the last byte that this process wrote was no newline
    bool was_cut_short; // the latest write that waited for the reader was cut short by a signal
    _Atomic bool is_stalled; // a routed message has waited in vain for the reader

    _Atomic int64_t next_check_ms;
    _Atomic bool would_fail;
};

extern struct output_file output_files[MAX_WATCHED_FILES];

static inline struct output_file *output_file_of(const struct watched_file *file) {
    return &output_files[file - watched_files];
}

static inline struct watched_file *watched_file_of(const struct output_file *output) {
    return &watched_files[output - output_files];
}

// Whether any queue holds text. It takes no lock.
bool output_files_hold_text(void);

// Whether some thread is in a write that waits for the reader.
bool output_file_is_blocked(const struct output_file *output);

// False if the holder is stuck, or blocked for longer than the wait mode allows, or is this thread.
bool output_file_lock(struct output_file *output, struct write_options options);

// A descriptor that still leads to the file, `fd` if possible; or -1. The application may have
// closed `fd` by a raw system call, and reused its number.
int output_file_descriptor(const struct output_file *output, int fd);

// Writes a queue's text. Returns how much was written; errno says why if that is not all.
size_t output_file_write(struct output_file *output, struct write_options options, int fd,
                         struct text text);

// Writes a message of the shim's, or a routed one, to stdout or stderr. Returns 0 or an errno
// value.
int output_file_write_message(enum stream stream, struct text bytes);
// Ends the unfinished line that is out on the stream, if there is one.
void output_file_end_line(enum stream stream);

// Whether a write is likely to fail, so that holding text would hide the error from its call.
bool output_file_would_fail(struct output_file *output, int fd);

void output_files_after_fork(void);

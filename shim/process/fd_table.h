// Which descriptors lead to a watched file, which is one whose text is filtered. Files are watched,
// not numbers, so that a copy of stdout is filtered and a stdout that carries data is not.
#pragma once

#include "base/kernel.h"
#include "engine/binary.h"
#include "engine/rules.h"

// One for each reason that there can be to watch a file.
enum {
    MAX_WATCHED_FILES = 5
};

enum sharing {
    SHARING_UNKNOWN,
    NOT_SHARED,
    SHARED
};

struct watched_file {
    _Atomic unsigned roles; // why it is watched; 0 for a free slot
    _Atomic dev_t device;
    _Atomic ino_t inode;
    _Atomic bool is_regular;
    _Atomic bool is_terminal;
    _Atomic enum sharing sharing;
    _Atomic bool is_marked; // see output/forwarded.h

    struct lock sniffer_lock;
    struct binary_sniffer sniffer;
    _Atomic bool is_sniffed;
    _Atomic bool is_binary;
};

extern struct watched_file watched_files[MAX_WATCHED_FILES];

struct watch {
    struct watched_file *file; // NULL when the descriptor is not watched
    enum stream stream;
};

static inline struct file_id watched_file_id(const struct watched_file *file) {
    return (struct file_id){file->device, file->inode};
}

// Whether the file is watched only because of fd_table_set_scope.
bool watched_file_needs_scope_all(const struct watched_file *file);

// `log` is the stdout of the first process that loaded the shim, or NULL if that was closed.
void fd_table_start(const struct file_id *log);
// With `all`, whatever descriptor 1 leads to is watched as well, from now on.
void fd_table_set_scope(bool all);

enum fd_state {
    UNKNOWN,
    UNWATCHED,
    WATCHED
};

// What is already known of a descriptor. This makes no system call.
enum fd_state fd_cached(int fd);
struct watch fd_lookup(int fd);

// The watched file that the descriptor leads to, be it only for reading; or NULL.
const struct watched_file *fd_file(int fd);

// Whether the descriptor reads a pipe that another process has marked: see output/forwarded.h.
bool fd_is_marked_pipe(int fd);
bool fd_is_marked_pipe_uncached(int fd);

// Whether text could be held for any descriptor in the range.
bool fd_was_ever_watched(unsigned first, unsigned last);

// Call these after the fact.
void fd_note_closed(unsigned first, unsigned last);
void fd_note_copied(int original, int copy);
// The application has given the descriptor another file on purpose, by dup2 or freopen.
void fd_note_redirected(int fd);

// The file that will stop being watched if the descriptor is closed or redirected, or NULL.
const struct watched_file *fd_file_tied_to(int fd);

// These forget what is cached, which is always safe, even in a child of vfork.
void fd_invalidate(int fd);
void fd_invalidate_all(void);
void fd_table_after_fork(void);

// Whether another process could be printing to the file, as far as that can be told.
bool watch_is_shared(struct watched_file *file, int fd);

// Whether the check for binary output is over, and has found text.
static inline bool watch_is_text(struct watch watch) {
    return watch.stream != STREAM_STDOUT || (watch.file->is_sniffed && !watch.file->is_binary);
}

// Takes the next bytes that are printed. True once a stdout has proved binary, and is no longer
// watched.
bool watch_finds_binary(struct watch watch, struct text bytes);

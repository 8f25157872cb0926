// The one module that knows glibc's FILE. But for file_descriptor, the caller holds the FILE's lock
// or is the only thread.
#pragma once

#include "base/short_text.h"

#include <stdio.h>
#include <sys/types.h>

// The system calls through which stdio reaches a FILE's descriptor, in the order of glibc's table.
struct file_io {
    ssize_t (*read)(FILE *file, void *out, ssize_t size);
    ssize_t (*write)(FILE *file, const void *bytes, ssize_t length);
    off64_t (*seek)(FILE *file, off64_t offset, int whence);
    int (*close)(FILE *file);
    int (*stat)(FILE *file, void *status);
};

// glibc's own, once they have been replaced.
extern struct file_io file_real_io;

// Puts those of `own` that are not NULL in the place of glibc's, for every FILE. Call it once.
// Returns 0 or an errno value.
int file_replace_io(const struct file_io *own);

// Fixed by glibc's ABI.
enum {
    FILE_UNBUFFERED = 0x2,
    FILE_NO_READS = 0x4,
    FILE_NO_WRITES = 0x8,
    FILE_LINE_BUFFERED = 0x200,
    FILE_PUTTING = 0x800,
    FILE_HAS_DESCRIPTOR = 0x2000,
    FILE_NOT_CANCELLABLE = 0x2, // in the second word of flags
};

// -1 if it has none.
static inline int file_descriptor(const FILE *file) {
    return file != NULL && (file->_flags & FILE_HAS_DESCRIPTOR) != 0 ? file->_fileno : -1;
}

static inline bool file_is_wide(const FILE *file) {
    return file->_mode > 0;
}

static inline bool file_is_line_buffered(const FILE *file) {
    return (file->_flags & FILE_LINE_BUFFERED) != 0;
}

static inline bool file_is_cancellable(const FILE *file) {
    return (file->_flags2 & FILE_NOT_CANCELLABLE) == 0;
}

static inline size_t file_capacity(const FILE *file) {
    return (size_t)(file->_IO_buf_end - file->_IO_buf_base);
}

// libc writes straight past a buffer of under 128 bytes, such as the one byte that setlinebuf
// leaves to stderr.
static inline bool file_is_unbuffered(const FILE *file) {
    return (file->_flags & FILE_UNBUFFERED) != 0 ||
           (file->_IO_buf_base != NULL && file_capacity(file) < 128);
}

// Whether bytes can be added to its buffer just now.
static inline bool file_is_collecting(const FILE *file) {
    return (file->_flags & (FILE_PUTTING | FILE_NO_WRITES)) == FILE_PUTTING && file->_mode < 0 &&
           file->_IO_write_base != NULL && !file_is_unbuffered(file);
}

// Whether libc would hand bytes straight to its `write`, with nothing to do before or after.
static inline bool file_writes_through(const FILE *file) {
    const int wanted = FILE_UNBUFFERED | FILE_NO_READS | FILE_PUTTING;
    return (file->_flags & (wanted | FILE_NO_WRITES)) == wanted && file->_mode < 0 &&
           file->_offset < 0 && file->_IO_write_ptr == file->_IO_write_base;
}

// Does what libc does before it first puts bytes in a buffer. False if the FILE will not collect.
bool file_begin_collecting(FILE *file);

// The bytes that are written and not flushed.
static inline struct text file_pending(const FILE *file) {
    const char *start = file->_IO_write_base;
    const char *end = file->_IO_write_ptr;
    return start != NULL && end > start ? (struct text){start, (size_t)(end - start)} : text_of("");
}

// Where the next byte goes.
static inline const char *file_end(const FILE *file) {
    return file->_IO_write_ptr;
}

static inline size_t file_room(const FILE *file) {
    const char *next = file->_IO_write_ptr;
    return next != NULL && next < file->_IO_buf_end ? (size_t)(file->_IO_buf_end - next) : 0;
}

// These edit the pending bytes. What is out of bounds is refused, and changes nothing.
__attribute__((always_inline)) static inline bool file_append(FILE *file, struct text text) {
    char *next = file->_IO_write_ptr;
    if (text.length > file_room(file)) {
        return false;
    }
    short_text_copy(next, text);
    file->_IO_write_ptr = next + text.length;
    return true;
}

bool file_insert(FILE *file, size_t offset, struct text text);
bool file_remove(FILE *file, size_t offset, size_t length);

// The pending bytes from `offset` on, as they would be with `text` appended. Empty if it has no
// room.
static inline struct text file_preview(FILE *file, size_t offset, struct text text) {
    const struct text pending = file_pending(file);
    if (offset >= pending.length || text.length > file_room(file)) {
        return text_of("");
    }
    short_text_copy(file->_IO_write_ptr, text);
    return (struct text){pending.bytes + offset, pending.length - offset + text.length};
}

// Writes the first `length` pending bytes as a flush would, and keeps the others.
bool file_flush_front(FILE *file, size_t length);
// Writes `text` ahead of the pending bytes, and keeps those.
bool file_write_ahead(FILE *file, struct text text);

// What a replacement for file_io's `write` owes libc. Where text has been edited on its way, only
// the kernel knows the position.
void file_note_written(FILE *file, size_t length, bool was_edited);
void file_note_error(FILE *file);

// Calls `visit` for every open FILE, in the order in which exit flushes them.
void file_for_each(void (*visit)(FILE *file));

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

// False for a FILE with functions of its own, such as one from fopencookie.
bool file_has_replaced_io(const FILE *file);

// Fixed by glibc's ABI.
enum {
    FILE_UNBUFFERED = 0x2,
    FILE_NO_READS = 0x4,
    FILE_NO_WRITES = 0x8,
    FILE_LINE_BUFFERED = 0x200,
    FILE_PUTTING = 0x800,
    FILE_APPENDING = 0x1000,
    FILE_HAS_DESCRIPTOR = 0x2000,
    FILE_LOCKED_BY_CALLER = 0x8000,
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

// The application has turned the FILE's locking off with __fsetlocking.
static inline bool file_is_locked_by_caller(const FILE *file) {
    return (file->_flags & FILE_LOCKED_BY_CALLER) != 0;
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
           file->_offset < 0 && file->_IO_write_ptr == file->_IO_write_base &&
           file_has_replaced_io(file);
}

// Does what libc does before it first puts bytes in a buffer. False if the FILE will not collect.
bool file_begin_collecting(FILE *file);

// The bytes that are written and not flushed.
static inline struct text file_pending(const FILE *file) {
    const char *start = file->_IO_write_base;
    const char *end = file->_IO_write_ptr;
    return end > start ? (struct text){start, (size_t)(end - start)} : text_of("");
}

// Whether the text that libc is writing is the FILE's own pending bytes.
static inline bool file_is_pending(const FILE *file, struct text text) {
    return text.bytes == file->_IO_write_base && !file_is_wide(file) && !file_is_unbuffered(file);
}

// The start of glibc's `struct _IO_wide_data`, which old programs' inline putwc reads too.
struct wide_buffer {
    wchar_t *read_next, *read_end, *read_start;
    wchar_t *write_start, *write_next, *write_end;
};

static inline bool file_has_room_for_wide_character(const FILE *file) {
    const struct wide_buffer *buffer = (const struct wide_buffer *)file->_wide_data;
    return file_is_wide(file) && buffer->write_next < buffer->write_end;
}

// There must be room.
static inline void file_append_wide_character(FILE *file, wchar_t character) {
    struct wide_buffer *buffer = (struct wide_buffer *)file->_wide_data;
    *buffer->write_next++ = character;
}

// Where the next byte goes.
static inline const char *file_end(const FILE *file) {
    return file->_IO_write_ptr;
}

static inline size_t file_room(const FILE *file) {
    const char *next = file->_IO_write_ptr;
    return next < file->_IO_buf_end ? (size_t)(file->_IO_buf_end - next) : 0;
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

static inline bool file_insert(FILE *file, size_t offset, struct text text) {
    const size_t pending = file_pending(file).length;
    if (offset == pending) {
        return file_append(file, text);
    }
    if (offset > pending || text.length > file_room(file)) {
        return false;
    }
    char *start = file->_IO_write_base + offset;
    memmove(start + text.length, start, pending - offset);
    memcpy(start, text.bytes, text.length);
    file->_IO_write_ptr += text.length;
    return true;
}

static inline bool file_remove(FILE *file, size_t offset, size_t length) {
    const size_t pending = file_pending(file).length;
    if (offset > pending || length > pending - offset) {
        return false;
    }
    char *start = file->_IO_write_base + offset;
    if (offset + length < pending) {
        memmove(start, start + length, pending - offset - length);
    }
    file->_IO_write_ptr -= length;
    return true;
}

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

// Call before writing pending bytes in libc's place, and remove them from the buffer afterwards.
void file_prepare_flush(FILE *file);

// Makes inline putc_unlocked call __overflow for every byte, or no longer.
void file_trap_inline_putc(FILE *file, bool traps);

// What a replacement for file_io's `write` owes libc. Where text has been edited on its way, only
// the kernel knows the position.
void file_note_written(FILE *file, size_t length, bool was_edited);
void file_note_error(FILE *file);

// Calls `visit` for every open FILE, in the order in which exit flushes them.
void file_for_each(void (*visit)(FILE *file));

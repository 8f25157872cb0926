#include "libc/file.h"

#include "libc/real.h"
#include "libc/symbols.h"

#include <errno.h>
#include <sys/mman.h>

// A FILE is followed by a pointer to one of these.
struct jump_table {
    void *buffering[14];
    struct file_io io;
};

// glibc exports these, for the iostreams of its early days.
extern struct jump_table _IO_file_jumps;
extern struct jump_table _IO_wfile_jumps;
FILE *_IO_iter_begin(void);
void _IO_list_lock(void);
void _IO_list_unlock(void);

struct file_io file_real_io;

// Narrows the pages to those that the loader has made read-only, which depends on glibc's build.
static int narrow_to_read_only(struct dl_phdr_info *object, size_t size_of_info, void *argument) {
    (void)size_of_info;
    struct page_range *pages = argument;
    const struct page_range relro = relro_pages(object);
    if (relro.start >= pages->end || relro.end <= pages->start) {
        return 0;
    }
    pages->start = relro.start > pages->start ? relro.start : pages->start;
    pages->end = relro.end < pages->end ? relro.end : pages->end;
    return 1;
}

static struct page_range pages_of_tables(void) {
    const uintptr_t page_size = (uintptr_t)getpagesize();
    const uintptr_t narrow = (uintptr_t)&_IO_file_jumps;
    const uintptr_t wide = (uintptr_t)&_IO_wfile_jumps;
    const uintptr_t start = narrow < wide ? narrow : wide;
    const uintptr_t end = (narrow > wide ? narrow : wide) + sizeof(struct jump_table);
    return (struct page_range){start & ~(page_size - 1), (end + page_size - 1) & ~(page_size - 1)};
}

// Word by word, as other threads may be using stdio.
static void replace_in(volatile struct file_io *io, const struct file_io *own) {
    io->read = own->read ?: io->read;
    io->write = own->write ?: io->write;
    io->seek = own->seek ?: io->seek;
    io->close = own->close ?: io->close;
    io->stat = own->stat ?: io->stat;
}

int file_replace_io(const struct file_io *own) {
    file_real_io = _IO_file_jumps.io;
    if (memcmp(&file_real_io, &_IO_wfile_jumps.io, sizeof file_real_io) != 0) {
        return ENOTSUP;
    }
    struct page_range pages = pages_of_tables();
    const bool are_read_only = dl_iterate_phdr(narrow_to_read_only, &pages) != 0;
    const size_t size = pages.end - pages.start;
    if (are_read_only && mprotect(pointer_at(pages.start), size, PROT_READ | PROT_WRITE) != 0) {
        return errno;
    }
    replace_in(&_IO_file_jumps.io, own);
    replace_in(&_IO_wfile_jumps.io, own);
    if (are_read_only) {
        mprotect(pointer_at(pages.start), size, PROT_READ);
    }
    return 0;
}

bool file_has_replaced_io(const FILE *file) {
    const struct jump_table *const *table = (const struct jump_table *const *)(file + 1);
    return *table == &_IO_file_jumps;
}

bool file_begin_collecting(FILE *file) {
    if (!file_has_replaced_io(file) || (file->_flags & FILE_NO_WRITES) != 0) {
        return false;
    }
    // It allocates the buffer, chooses between full and line buffering, and ends any reading.
    if (!file_is_collecting(file) && !file_is_unbuffered(file) && fwide(file, -1) < 0) {
        real()->__overflow(file, EOF);
    }
    return file_is_collecting(file);
}

// This is what glibc's own flush does, but for the write. After a FILE has been read, the kernel's
// position is beyond the place where its pending bytes belong.
void file_prepare_flush(FILE *file) {
    const struct text pending = file_pending(file);
    if ((file->_flags & FILE_APPENDING) != 0) {
        file->_offset = -1;
    } else if (file->_IO_read_end != file->_IO_write_base) {
        file->_offset =
            file_real_io.seek(file, file->_IO_write_base - file->_IO_read_end, SEEK_CUR);
    }
    char *start = file->_IO_buf_base;
    if (pending.bytes != start) {
        memmove(start, pending.bytes, pending.length);
    }
    file->_IO_read_base = file->_IO_read_ptr = file->_IO_read_end = file->_IO_write_base = start;
    file->_IO_write_ptr = start + pending.length;
    file_trap_inline_putc(file, false);
}

// Inline putc calls __overflow once the write pointer has reached `_IO_write_end`. libc itself
// keeps that at the buffer's start for a line-buffered FILE.
void file_trap_inline_putc(FILE *file, bool traps) {
    if (file_is_collecting(file)) {
        const bool always_traps = file_is_line_buffered(file);
        file->_IO_write_end = traps || always_traps ? file->_IO_buf_base : file->_IO_buf_end;
    }
}

void file_note_written(FILE *file, size_t length, bool was_edited) {
    if (was_edited) {
        file->_offset = -1;
    } else if (file->_offset >= 0) {
        file->_offset += (off64_t)length;
    }
}

void file_note_error(FILE *file) {
    file->_flags |= _IO_ERR_SEEN;
}

void file_for_each(void (*visit)(FILE *file)) {
    _IO_list_lock();
    for (FILE *file = _IO_iter_begin(); file != NULL; file = file->_chain) {
        visit(file);
    }
    _IO_list_unlock();
}

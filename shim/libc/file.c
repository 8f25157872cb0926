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
int _IO_do_write(FILE *file, const char *bytes, size_t length);
FILE *_IO_iter_begin(void);
void _IO_list_lock(void);
void _IO_list_unlock(void);

struct file_io file_real_io;

struct pages {
    uintptr_t start;
    uintptr_t end;
};

static uintptr_t page_of(uintptr_t address) {
    return address & ~((uintptr_t)getpagesize() - 1);
}

// Narrows the pages to those that the loader has made read-only, which depends on glibc's build.
static int narrow_to_sealed(struct dl_phdr_info *object, size_t size_of_info, void *argument) {
    (void)size_of_info;
    struct pages *pages = argument;
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &object->dlpi_phdr[i];
        const uintptr_t start = page_of(object->dlpi_addr + segment->p_vaddr);
        const uintptr_t end = page_of(object->dlpi_addr + segment->p_vaddr + segment->p_memsz);
        if (segment->p_type == PT_GNU_RELRO && start < pages->end && end > pages->start) {
            pages->start = start > pages->start ? start : pages->start;
            pages->end = end < pages->end ? end : pages->end;
            return 1;
        }
    }
    return 0;
}

static struct pages pages_of_tables(void) {
    const uintptr_t narrow = (uintptr_t)&_IO_file_jumps;
    const uintptr_t wide = (uintptr_t)&_IO_wfile_jumps;
    const uintptr_t end = (narrow > wide ? narrow : wide) + sizeof(struct jump_table);
    return (struct pages){page_of(narrow < wide ? narrow : wide),
                          page_of(end - 1) + (uintptr_t)getpagesize()};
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
    struct pages pages = pages_of_tables();
    const bool are_sealed = dl_iterate_phdr(narrow_to_sealed, &pages) != 0;
    const size_t size = pages.end - pages.start;
    if (are_sealed && mprotect(pointer_at(pages.start), size, PROT_READ | PROT_WRITE) != 0) {
        return errno;
    }
    replace_in(&_IO_file_jumps.io, own);
    replace_in(&_IO_wfile_jumps.io, own);
    if (are_sealed) {
        mprotect(pointer_at(pages.start), size, PROT_READ);
    }
    return 0;
}

static bool has_replaced_io(const FILE *file) {
    const struct jump_table *const *table = (const struct jump_table *const *)(file + 1);
    return *table == &_IO_file_jumps;
}

bool file_begin_collecting(FILE *file) {
    if (!has_replaced_io(file) || (file->_flags & FILE_NO_WRITES) != 0) {
        return false;
    }
    // It allocates the buffer, chooses between full and line buffering, and ends any reading.
    if (!file_is_collecting(file) && !file_is_unbuffered(file) && fwide(file, -1) < 0) {
        real()->__overflow(file, EOF);
    }
    return file_is_collecting(file);
}

bool file_insert(FILE *file, size_t offset, struct text text) {
    const size_t pending = file_pending(file).length;
    if (offset == pending) {
        return file_append(file, text);
    }
    if (offset > pending || text.length > file_room(file)) {
        return false;
    }
    char *place = file->_IO_write_base + offset;
    memmove(place + text.length, place, pending - offset);
    memcpy(place, text.bytes, text.length);
    file->_IO_write_ptr += text.length;
    return true;
}

bool file_remove(FILE *file, size_t offset, size_t length) {
    const size_t pending = file_pending(file).length;
    if (offset > pending || length > pending - offset) {
        return false;
    }
    char *place = file->_IO_write_base + offset;
    if (offset + length < pending) {
        memmove(place, place + length, pending - offset - length);
    }
    file->_IO_write_ptr -= length;
    return true;
}

// libc takes the buffer for empty afterwards, but leaves its bytes where they were.
static bool write_and_keep(FILE *file, struct text text, struct text kept) {
    const bool is_written = _IO_do_write(file, text.bytes, text.length) == 0;
    if (text.length > 0 && file_pending(file).length == 0 && kept.length <= file_room(file)) {
        memmove(file->_IO_write_ptr, kept.bytes, kept.length);
        file->_IO_write_ptr += kept.length;
    }
    return is_written;
}

bool file_flush_front(FILE *file, size_t length) {
    const struct text pending = file_pending(file);
    return length <= pending.length &&
           write_and_keep(file, text_slice(pending, 0, length), text_from(pending, length));
}

bool file_write_ahead(FILE *file, struct text text) {
    return write_and_keep(file, text, file_pending(file));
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

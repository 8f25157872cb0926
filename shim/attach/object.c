#include "attach/object.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

struct symbols object_symbols(const struct dl_phdr_info *object) {
    const Elf64_Dyn *dynamic = NULL;
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        if (object->dlpi_phdr[i].p_type == PT_DYNAMIC) {
            dynamic = pointer_at(object->dlpi_addr + object->dlpi_phdr[i].p_vaddr);
        }
    }
    return symbols_read(object->dlpi_addr, dynamic);
}

static bool is_in_writable_segment(const struct dl_phdr_info *object, uintptr_t address) {
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &object->dlpi_phdr[i];
        const uintptr_t start = object->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && address >= start && address < start + segment->p_memsz) {
            return (segment->p_flags & PF_W) != 0;
        }
    }
    return false;
}

int object_replace_word(const struct dl_phdr_info *object, uintptr_t address, uintptr_t expected,
                        uintptr_t value) {
    const struct page_range sealed = relro_pages(object);
    const bool is_sealed = address >= sealed.start && address < sealed.end;
    if (!is_sealed && !is_in_writable_segment(object, address)) {
        return 0;
    }
    const size_t page_size = (size_t)getpagesize();
    void *page = pointer_at(address & ~(page_size - 1));
    if (is_sealed && mprotect(page, page_size, PROT_READ | PROT_WRITE) != 0) {
        return errno;
    }
    _Atomic uintptr_t *word = pointer_at(address);
    atomic_compare_exchange_strong(word, &expected, value);
    if (is_sealed) {
        mprotect(page, page_size, PROT_READ);
    }
    return 0;
}

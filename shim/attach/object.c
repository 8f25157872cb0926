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

enum access {
    NEVER_WRITABLE,
    WRITABLE,
    SEALED_AFTER_RELOCATION
};

static enum access access_to(const struct dl_phdr_info *object, uintptr_t address) {
    const struct page_range sealed = relro_pages(object);
    if (address >= sealed.start && address < sealed.end) {
        return SEALED_AFTER_RELOCATION;
    }
    enum access access = NEVER_WRITABLE;
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &object->dlpi_phdr[i];
        const uintptr_t start = object->dlpi_addr + segment->p_vaddr;
        const uintptr_t end = start + segment->p_memsz;
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_W) != 0 && address >= start &&
            address < end) {
            access = WRITABLE;
        }
    }
    return access;
}

int object_replace_word(const struct dl_phdr_info *object, uintptr_t address, uintptr_t expected,
                        uintptr_t value) {
    const size_t page_size = (size_t)getpagesize();
    const uintptr_t page_mask = ~(page_size - 1);
    void *page = pointer_at(address & page_mask);
    const enum access access = access_to(object, address);
    if (access == NEVER_WRITABLE) {
        return 0;
    }
    if (access == SEALED_AFTER_RELOCATION && mprotect(page, page_size, PROT_READ | PROT_WRITE)) {
        return errno;
    }
    _Atomic uintptr_t *word = pointer_at(address);
    atomic_compare_exchange_strong(word, &expected, value);
    if (access == SEALED_AFTER_RELOCATION) {
        mprotect(page, page_size, PROT_READ);
    }
    return 0;
}

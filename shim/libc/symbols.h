// The dynamic symbols of one loaded object. Unlike dlsym, this takes no lock, allocates nothing and
// leaves dlerror alone, and a look-up costs a tenth as much.
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct symbols {
    uintptr_t base;
    const Elf64_Dyn *dynamic;
    uintptr_t dynamic_base; // what the addresses in the dynamic section still lack
    const char *soname;     // "" if it has none
    const Elf64_Sym *table;
    const char *names;
    const Elf64_Half *versions;
    const uint32_t *gnu_hash;
    const uint32_t *old_hash;
};

struct symbol_name {
    const char *text;
    uint32_t hash;
};

// ELF gives every address as a number.
static inline void *pointer_at(uintptr_t address) {
    return (void *)address; // NOLINT(performance-no-int-to-ptr)
}

struct symbols symbols_read(uintptr_t base, const Elf64_Dyn *dynamic);
struct symbol_name symbol_name_of(const char *text);

// What a program that was linked today would get: a definition without a version, or the default
// one. NULL if there is none.
const Elf64_Sym *symbols_find(const struct symbols *symbols, struct symbol_name name);
// The same for a definition of any version.
const Elf64_Sym *symbols_find_any(const struct symbols *symbols, struct symbol_name name);

size_t symbols_count(const struct symbols *symbols);

// NULL if the dynamic section has no such entry.
const Elf64_Dyn *symbols_entry(const struct symbols *symbols, Elf64_Sxword tag);

// Whether it is libc, or a library that held some of libc's functions before glibc 2.34.
bool symbols_are_glibc(const struct symbols *symbols);

struct page_range {
    uintptr_t start;
    uintptr_t end;
};

// The pages that the loader made read-only once it had relocated the object. There may be none.
struct page_range relro_pages(const struct dl_phdr_info *object);

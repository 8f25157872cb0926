#include "libc/symbols.h"

#include <gnu/lib-names.h>
#include <string.h>
#include <unistd.h>

enum {
    NOT_DEFAULT_VERSION = 0x8000
};

// The layout of DT_GNU_HASH. After the filter come the buckets, and then a hash for each symbol
// from `first` on, whose lowest bit marks the end of its bucket.
struct gnu_hash {
    uint32_t bucket_count;
    uint32_t first;
    uint32_t filter_size; // a power of two
    uint32_t filter_shift;
    uint64_t filter[];
};

static const uint32_t *buckets_of(const struct gnu_hash *table) {
    return (const uint32_t *)(table->filter + table->filter_size);
}

static uint32_t hash_at(const struct gnu_hash *table, uint32_t index) {
    return buckets_of(table)[table->bucket_count + index - table->first];
}

const Elf64_Dyn *symbols_entry(const struct symbols *symbols, Elf64_Sxword tag) {
    for (const Elf64_Dyn *entry = symbols->dynamic; entry && entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == tag) {
            return entry;
        }
    }
    return NULL;
}

struct symbols symbols_read(uintptr_t base, const Elf64_Dyn *dynamic) {
    struct symbols symbols = {.base = base, .dynamic = dynamic, .soname = ""};
    const Elf64_Dyn *names = symbols_entry(&symbols, DT_STRTAB);
    if (names == NULL) {
        return symbols;
    }
    // The loader adds the base in place, unless the section is read-only, as the vDSO's is. The
    // comparison is signed because gVisor links its vDSO at a negative address, and because the
    // base is negative for a library that is loaded below the address that it was linked for.
    symbols.dynamic_base = (intptr_t)names->d_un.d_ptr < (intptr_t)base ? base : 0;
    symbols.names = pointer_at(symbols.dynamic_base + names->d_un.d_ptr);
    for (const Elf64_Dyn *entry = dynamic; entry->d_tag != DT_NULL; entry++) {
        const void *address = pointer_at(symbols.dynamic_base + entry->d_un.d_ptr);
        if (entry->d_tag == DT_SONAME) {
            symbols.soname = symbols.names + entry->d_un.d_val;
        } else if (entry->d_tag == DT_SYMTAB) {
            symbols.table = address;
        } else if (entry->d_tag == DT_VERSYM) {
            symbols.versions = address;
        } else if (entry->d_tag == DT_GNU_HASH) {
            symbols.gnu_hash = address;
        } else if (entry->d_tag == DT_HASH) {
            symbols.old_hash = address;
        }
    }
    return symbols;
}

struct symbol_name symbol_name_of(const char *text) {
    uint32_t hash = 5381;
    for (const char *next = text; *next != '\0'; next++) {
        hash = hash * 33 + (unsigned char)*next;
    }
    return (struct symbol_name){text, hash};
}

static bool defines(const struct symbols *symbols, uint32_t index, const char *name,
                    Elf64_Half unwanted_version) {
    const Elf64_Sym *symbol = &symbols->table[index];
    return symbol->st_shndx != SHN_UNDEF &&
           (symbols->versions == NULL || (symbols->versions[index] & unwanted_version) == 0) &&
           strcmp(symbols->names + symbol->st_name, name) == 0;
}

static const Elf64_Sym *find_by_gnu_hash(const struct symbols *symbols, struct symbol_name name,
                                         Elf64_Half unwanted_version) {
    const struct gnu_hash *table = (const struct gnu_hash *)symbols->gnu_hash;
    const uint64_t filter = table->filter[name.hash / 64 & (table->filter_size - 1)];
    if (table->bucket_count == 0 || (filter >> name.hash % 64 & 1) == 0) {
        return NULL;
    }
    uint32_t index = buckets_of(table)[name.hash % table->bucket_count];
    while (index != 0) {
        const uint32_t hash = hash_at(table, index);
        if ((hash | 1) == (name.hash | 1) && defines(symbols, index, name.text, unwanted_version)) {
            return &symbols->table[index];
        }
        index = (hash & 1) != 0 ? 0 : index + 1;
    }
    return NULL;
}

// DT_HASH holds the numbers of buckets and of symbols, the buckets, and each symbol's successor.
static const Elf64_Sym *find_by_old_hash(const struct symbols *symbols, const char *name,
                                         Elf64_Half unwanted_version) {
    uint32_t hash = 0;
    for (const char *next = name; *next != '\0'; next++) {
        hash = (hash << 4) + (unsigned char)*next;
        hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
    }
    const uint32_t bucket_count = symbols->old_hash[0];
    const uint32_t *buckets = symbols->old_hash + 2;
    const uint32_t *successors = buckets + bucket_count;
    uint32_t index = bucket_count != 0 ? buckets[hash % bucket_count] : 0;
    while (index != 0 && !defines(symbols, index, name, unwanted_version)) {
        index = successors[index];
    }
    return index != 0 ? &symbols->table[index] : NULL;
}

static const Elf64_Sym *find(const struct symbols *symbols, struct symbol_name name,
                             Elf64_Half unwanted_version) {
    if (symbols->gnu_hash != NULL) {
        return find_by_gnu_hash(symbols, name, unwanted_version);
    }
    return symbols->old_hash ? find_by_old_hash(symbols, name.text, unwanted_version) : NULL;
}

const Elf64_Sym *symbols_find(const struct symbols *symbols, struct symbol_name name) {
    return find(symbols, name, NOT_DEFAULT_VERSION);
}

const Elf64_Sym *symbols_find_any(const struct symbols *symbols, struct symbol_name name) {
    return find(symbols, name, 0);
}

size_t symbols_count(const struct symbols *symbols) {
    if (symbols->gnu_hash == NULL) {
        return symbols->old_hash != NULL ? symbols->old_hash[1] : 0;
    }
    const struct gnu_hash *table = (const struct gnu_hash *)symbols->gnu_hash;
    uint32_t last = 0;
    for (uint32_t i = 0; i < table->bucket_count; i++) {
        last = buckets_of(table)[i] > last ? buckets_of(table)[i] : last;
    }
    if (last == 0) {
        return table->first;
    }
    while ((hash_at(table, last) & 1) == 0) {
        last++;
    }
    return (size_t)last + 1;
}

bool symbols_are_glibc(const struct symbols *symbols) {
    return strcmp(symbols->soname, LIBC_SO) == 0 || strcmp(symbols->soname, LIBPTHREAD_SO) == 0 ||
           strcmp(symbols->soname, LIBDL_SO) == 0;
}

// The loader rounds both ends down.
struct page_range relro_pages(const struct dl_phdr_info *object) {
    const uintptr_t page_mask = ~((uintptr_t)getpagesize() - 1);
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_GNU_RELRO) {
            const uintptr_t start = object->dlpi_addr + segment->p_vaddr;
            return (struct page_range){start & page_mask, (start + segment->p_memsz) & page_mask};
        }
    }
    return (struct page_range){0};
}

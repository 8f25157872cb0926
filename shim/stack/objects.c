#include "stack/objects.h"

#include "base/hash.h"
#include "base/memory.h"
#include "libc/symbols.h"
#include "stack/readable.h"

#include <errno.h>
#include <link.h>
#include <stdatomic.h>
#include <sys/auxv.h>

enum {
    MAX_NAMES = 16384,
    NAME_BUCKETS = 64,
    MAX_ATTEMPTS = 8,
};

// glibc's struct dl_find_object. The function came with 2.35, and is looked for at run time.
struct glibc_object {
    unsigned long long flags;
    void *start;
    void *end;
    struct link_map *map;
    void *unwind_index;
    unsigned long long reserved[7];
};

extern int glibc_find_object(const void *address,
                             struct glibc_object *object) __asm__("_dl_find_object")
    __attribute__((weak));

struct known_name {
    struct known_name *next;
    struct object_name name;
    char text[];
};

static struct known_name *_Atomic known_names[NAME_BUCKETS];
static _Atomic size_t known_count;

// Goes by segment, since another mapping may lie in a gap between two.
static bool find_in_segments(uintptr_t address, uintptr_t bias, const Elf64_Phdr *segments,
                             size_t count, struct loaded_object *object) {
    bool found = false;
    object->unwind_index = NULL;
    for (const Elf64_Phdr *segment = segments; segment < segments + count; segment++) {
        const uintptr_t start = bias + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_R) != 0 &&
            address - start < segment->p_memsz) {
            object->start = start;
            object->end = start + segment->p_memsz;
            found = true;
        } else if (segment->p_type == PT_GNU_EH_FRAME) {
            object->unwind_index = pointer_at(start);
        }
    }
    return found;
}

static bool find_in_library(uintptr_t address, uintptr_t base, struct loaded_object *object) {
    const Elf64_Ehdr *header = pointer_at(base);
    if (memcmp(header->e_ident, ELFMAG, SELFMAG) != 0) {
        return false;
    }
    const uintptr_t first = base + header->e_phoff;
    const uintptr_t last = first + header->e_phnum * sizeof(Elf64_Phdr) - 1;
    const bool readable = last - base < SMALLEST_PAGE ||
                          (stack_memory_is_readable(first) && stack_memory_is_readable(last));
    return readable && find_in_segments(address, base, pointer_at(first), header->e_phnum, object);
}

// Finds the library that starts nearest below the address. dlclose may be freeing entries
// meanwhile, so what is read from one counts only if it is still linked afterwards.
static bool search_link_map(uintptr_t address, const struct link_map **nearest, uintptr_t *base) {
    const volatile struct link_map *previous = _r_debug.r_map;
    *base = 0;
    for (const struct link_map *map = previous->l_next; map != NULL;) {
        const volatile struct link_map *entry = map;
        const uintptr_t start = entry->l_addr;
        // For an object linked at a negative address, as gVisor's vDSO is, l_addr lies beyond it.
        const bool is_start = start <= (uintptr_t)entry->l_ld;
        const struct link_map *next = entry->l_next;
        atomic_thread_fence(memory_order_acquire);
        if (previous->l_next != entry || entry->l_prev != previous) {
            return false;
        }
        if (is_start && start <= address && start > *base) {
            *nearest = map;
            *base = start;
        }
        previous = entry;
        map = next;
    }
    return true;
}

static bool find_in_program(uintptr_t address, struct loaded_object *object) {
    static _Atomic uintptr_t segments;
    static _Atomic size_t count;
    if (count == 0) {
        segments = getauxval(AT_PHDR);
        count = getauxval(AT_PHNUM);
    }
    object->map = _r_debug.r_map;
    return find_in_segments(address, object->map->l_addr, pointer_at(segments), count, object);
}

static bool find_in_link_map(uintptr_t address, struct loaded_object *object) {
    if (find_in_program(address, object)) {
        return true;
    }
    for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
        uintptr_t base = 0;
        if (search_link_map(address, &object->map, &base)) {
            return base != 0 && stack_memory_is_readable(base) &&
                   find_in_library(address, base, object);
        }
    }
    return false;
}

bool object_find(uintptr_t address, struct loaded_object *object) {
    if (glibc_find_object == NULL) {
        return find_in_link_map(address, object);
    }
    struct glibc_object found;
    if (glibc_find_object(pointer_at(address), &found) != 0) {
        return false;
    }
    *object = (struct loaded_object){found.map, (uintptr_t)found.start, (uintptr_t)found.end,
                                     found.unwind_index};
    return true;
}

bool object_find_segment(uintptr_t address, struct loaded_object *object) {
    if (glibc_find_object == NULL) {
        return find_in_link_map(address, object);
    }
    if (!object_find(address, object)) {
        return false;
    }
    return object->map == _r_debug.r_map ? find_in_program(address, object)
                                         : object->start == object->map->l_addr &&
                                               find_in_library(address, object->start, object);
}

static bool is_shim(const struct loaded_object *object) {
    return object->map->l_ld == _DYNAMIC;
}

// An object that is opened later comes too late to replace anything.
static bool defines_malloc(const struct loaded_object *object) {
    const struct symbols symbols = symbols_read(object->map->l_addr, object->map->l_ld);
    return symbols_find(&symbols, symbol_name_of("malloc")) != NULL && object_is_permanent(object);
}

static struct known_name *create_name(const struct loaded_object *object, struct text name) {
    struct known_name *known =
        known_count++ < MAX_NAMES ? memory_allocate(sizeof *known + name.length + 1) : NULL;
    if (known != NULL) {
        memcpy(known->text, name.bytes, name.length + 1);
        const enum object_kind kind = object_kind_of(object->map->l_name);
        known->name = (struct object_name){
            .text = known->text,
            .kind = kind,
            .is_language = kind == OBJECT_PROGRAM
                               ? program_is_language(program_invocation_short_name)
                               : kind == OBJECT_LANGUAGE,
            .supplies_malloc = kind != OBJECT_RUNTIME && defines_malloc(object)};
    }
    return known;
}

struct object_name *object_name_of(const struct loaded_object *object) {
    static struct object_name shim = {.text = "libquiet.so", .kind = OBJECT_RUNTIME};
    if (is_shim(object)) {
        return &shim;
    }
    const struct text name = text_of(basename(object->map->l_name));
    struct known_name *_Atomic *bucket = &known_names[hash_text(name) % NAME_BUCKETS];
    struct known_name *first = *bucket;
    struct known_name *added = NULL;
    do {
        for (struct known_name *known = first; known != NULL; known = known->next) {
            if (text_equals(name, known->text)) {
                memory_free(added);
                return &known->name;
            }
        }
        added = added != NULL ? added : create_name(object, name);
        if (added == NULL) {
            return NULL;
        }
        added->next = first;
    } while (!atomic_compare_exchange_strong(bucket, &first, added));
    return &added->name;
}

// dlopen adds to the end of the list, so all that stands before the loader came with the program.
// The shim is linked with -z nodelete.
bool object_is_permanent(const struct loaded_object *object) {
    const struct link_map *map = _r_debug.r_map;
    while (map != object->map && map->l_addr != _r_debug.r_ldbase && map->l_next != NULL) {
        map = map->l_next;
    }
    return map == object->map || is_shim(object);
}

#include "libc/real.h"

#include "libc/symbols.h"

#include <dlfcn.h>
#include <errno.h>
#include <gnu/lib-names.h>
#include <string.h>

struct real_functions real_table;
_Atomic bool real_table_is_filled;

static bool is_ahead_of_libc;
static bool includes_interposer;
static const struct link_map *first_copy;

// In the table's order. Unlike an array of pointers, one string needs no relocating.
static const char NAMES[] =
#define FORWARDING(name) #name "\0"
#define HOOK(name)
#define VERSIONED(name) FORWARDING(name)
#include "libc/hook_list.h"
    ;

enum {
    FUNCTION_COUNT = sizeof real_table / sizeof(void *)
};

// The functions that no object has yet been found to define.
struct lookup {
    size_t count;
    struct {
        uint32_t hash;
        uint16_t name;   // offset in NAMES
        uint16_t offset; // offset in the table
    } missing[FUNCTION_COUNT];
};

static void lookup_begin(struct lookup *lookup) {
    size_t name = 0;
    for (size_t i = 0; i < FUNCTION_COUNT; i++) {
        lookup->missing[i].hash = symbol_name_of(NAMES + name).hash;
        lookup->missing[i].name = (uint16_t)name;
        lookup->missing[i].offset = (uint16_t)(i * sizeof(void *));
        name += strlen(NAMES + name) + 1;
    }
    lookup->count = FUNCTION_COUNT;
}

static void lookup_in(struct lookup *lookup, const struct symbols *object) {
    size_t left = 0;
    for (size_t i = 0; i < lookup->count; i++) {
        const struct symbol_name name = {NAMES + lookup->missing[i].name, lookup->missing[i].hash};
        const Elf64_Sym *symbol = symbols_find(object, name);
        if (symbol == NULL) {
            lookup->missing[left++] = lookup->missing[i];
            continue;
        }
        // Only the loader knows how to call the resolver of an indirect function.
        void *function = ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC
                             ? dlsym(is_ahead_of_libc ? RTLD_NEXT : RTLD_DEFAULT, name.text)
                             : pointer_at(object->base + symbol->st_value);
        memcpy((char *)&real_table + lookup->missing[i].offset, &function, sizeof function);
    }
    includes_interposer |= left < lookup->count && !symbols_are_glibc(object);
    lookup->count = left;
}

// The loader's list is in the order of its search. Returns the first object.
static const struct link_map *look_ahead_of(const struct link_map *own, const char *own_soname) {
    bool found_libc = false;
    const struct link_map *map = own;
    while (map->l_prev != NULL) {
        map = map->l_prev;
        const char *soname = symbols_read(map->l_addr, map->l_ld).soname;
        found_libc |= strcmp(soname, LIBC_SO) == 0;
        first_copy = strcmp(soname, own_soname) == 0 ? map : first_copy;
    }
    is_ahead_of_libc = !found_libc;
    return map;
}

// Ahead of libc, this finds what dlsym(RTLD_NEXT) would, but never a function's outdated version.
// Behind libc nothing comes next, and attaching puts the hooks in the place of glibc's functions,
// beneath any interposer: calling one of those would lead back here.
__attribute__((cold, noinline)) void real_fill_table(void) {
    const int saved_errno = errno;
    Dl_info unused;
    struct link_map *own = NULL;
    dladdr1(NAMES, &unused, (void **)&own, RTLD_DL_LINKMAP);
    const char *own_soname = symbols_read(own->l_addr, own->l_ld).soname;
    const struct link_map *first = look_ahead_of(own, own_soname);

    struct lookup lookup;
    lookup_begin(&lookup);
    for (const struct link_map *map = is_ahead_of_libc ? own->l_next : first;
         map != NULL && lookup.count > 0; map = map->l_next) {
        const struct symbols object = symbols_read(map->l_addr, map->l_ld);
        if (is_ahead_of_libc ? strcmp(object.soname, own_soname) != 0
                             : symbols_are_glibc(&object)) {
            lookup_in(&lookup, &object);
        }
    }
    real_table_is_filled = true;
    errno = saved_errno;
}

bool library_is_ahead_of_libc(void) {
    real();
    return is_ahead_of_libc;
}

const struct link_map *library_first_copy(void) {
    real();
    return first_copy;
}

bool real_includes_interposer(void) {
    real();
    return includes_interposer;
}

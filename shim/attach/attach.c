// Attaching takes three steps:
//
// 1. glibc gets a copy of its symbol table in which the hooked names lead to the hooks. Whatever is
//    bound from then on finds them: lazily, by dlsym, or in a later library, RTLD_DEEPBIND or not.
// 2. A dlopen that is under way may have read the old table, so it is waited for.
// 3. The slots that are already bound to glibc's functions are pointed at the hooks.
//
// Steps 1 and 3 run inside dl_iterate_phdr, whose lock keeps objects mapped and admits one thread
// at a time. A lock of the shim's own, held over step 2, could deadlock with a constructor that
// attaches. Instead each step can be repeated, and threads that come together all take all three.
#include "attach/attach.h"

#include "attach/object.h"
#include "libc/real.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <sys/mman.h>

static const char NAMES[] =
#define HOOK(name) #name "\0"
#define FORWARDING(name) HOOK(name)
#define VERSIONED(name) HOOK(name)
#include "libc/hook_list.h"
    ;

enum {
#define HOOK(name) PLACE_OF_##name,
#define FORWARDING(name) HOOK(name)
#define VERSIONED(name) HOOK(name)
#include "libc/hook_list.h"
    HOOK_COUNT
};

struct redirection {
    const char *name;
    uintptr_t original;
    uintptr_t hook;
};

// One of glibc's libraries whose symbol table has been replaced.
struct redirected {
    struct redirected *next;
    uintptr_t base;
    uintptr_t lowest; // of the originals
    uintptr_t highest;
    size_t count;
    struct redirection each[HOOK_COUNT];
    Elf64_Sym table[];
};

static struct redirected *all_redirected;

static bool is_redirected(uintptr_t base) {
    const struct redirected *library = all_redirected;
    while (library != NULL && library->base != base) {
        library = library->next;
    }
    return library != NULL;
}

// The hooks' addresses come from the shim's own table: behind libc, `&write` is libc's.
static void redirect_name(struct redirected *library, const struct symbols *glibc,
                          const struct symbols *own, const char *text) {
    const struct symbol_name name = symbol_name_of(text);
    const Elf64_Sym *original = symbols_find(glibc, name);
    const Elf64_Sym *hook = symbols_find_any(own, name);
    if (original == NULL || hook == NULL || ELF64_ST_TYPE(original->st_info) != STT_FUNC) {
        return;
    }
    const struct redirection added = {text, glibc->base + original->st_value,
                                      own->base + hook->st_value};
    library->each[library->count++] = added;
    library->lowest = added.original < library->lowest ? added.original : library->lowest;
    library->highest = added.original > library->highest ? added.original : library->highest;
}

// By name as well as by address: aliases such as __write keep leading to libc, as under a preload.
static const struct redirection *redirection_of(const struct redirected *library, const char *name,
                                                uintptr_t address) {
    if (address < library->lowest || address > library->highest) {
        return NULL;
    }
    for (const struct redirection *each = library->each; each < library->each + library->count;
         each++) {
        if (each->original == address && strcmp(each->name, name) == 0) {
            return each;
        }
    }
    return NULL;
}

// A name may be listed once for each of its versions.
static void copy_table(struct redirected *library, const struct symbols *glibc, size_t count) {
    for (size_t i = 0; i < count; i++) {
        Elf64_Sym symbol = glibc->table[i];
        const struct redirection *found =
            redirection_of(library, glibc->names + symbol.st_name, glibc->base + symbol.st_value);
        symbol.st_value = found != NULL ? found->hook - glibc->base : symbol.st_value;
        library->table[i] = symbol;
    }
}

// Editing the table in place would need glibc 2.28's code to be writable, which systems forbid.
static int replace_symbol_table(struct dl_phdr_info *object, size_t size_of_info, void *own) {
    (void)size_of_info;
    const struct symbols glibc = object_symbols(object);
    if (!symbols_are_glibc(&glibc) || is_redirected(glibc.base)) {
        return 0;
    }
    const size_t count = symbols_count(&glibc);
    const size_t size = sizeof(struct redirected) + count * sizeof(Elf64_Sym);
    struct redirected *library =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (library == MAP_FAILED) {
        return errno;
    }
    library->next = all_redirected;
    library->base = glibc.base;
    library->lowest = UINTPTR_MAX;
    for (const char *name = NAMES; *name != '\0'; name += strlen(name) + 1) {
        redirect_name(library, &glibc, own, name);
    }
    copy_table(library, &glibc, count);
    mprotect(library, size, PROT_READ);

    const Elf64_Addr *entry = &symbols_entry(&glibc, DT_SYMTAB)->d_un.d_ptr;
    const uintptr_t copy = (uintptr_t)library->table - glibc.dynamic_base;
    const int error = object_replace_word(object, (uintptr_t)entry, *entry, copy);
    if (*entry != copy) {
        munmap(library, size);
        return error != 0 ? error : EROFS;
    }
    all_redirected = library;
    return 0;
}

// Whatever the machine calls the relocation: a slot is known by its symbol and by what it holds.
static int patch_slot(const struct dl_phdr_info *object, const struct symbols *symbols,
                      const Elf64_Rela *relocation) {
    const Elf64_Sym *symbol = &symbols->table[ELF64_R_SYM(relocation->r_info)];
    const uintptr_t slot = symbols->base + relocation->r_offset;
    if (symbol == symbols->table || slot % sizeof(uintptr_t) != 0 ||
        ELF64_ST_TYPE(symbol->st_info) == STT_OBJECT) {
        return 0;
    }
    const uintptr_t bound = *(const _Atomic uintptr_t *)pointer_at(slot);
    for (const struct redirected *library = all_redirected; library; library = library->next) {
        const struct redirection *found =
            redirection_of(library, symbols->names + symbol->st_name, bound);
        if (found != NULL) {
            return object_replace_word(object, slot, bound, found->hook);
        }
    }
    return 0;
}

static size_t number_in(const struct symbols *symbols, Elf64_Sxword tag) {
    const Elf64_Dyn *entry = symbols_entry(symbols, tag);
    return entry != NULL ? entry->d_un.d_val : 0;
}

static int patch_relocations(const struct dl_phdr_info *object, const struct symbols *symbols,
                             Elf64_Sxword address_tag, Elf64_Sxword size_tag, size_t first) {
    const Elf64_Rela *relocations =
        pointer_at(symbols->dynamic_base + number_in(symbols, address_tag));
    const size_t count = number_in(symbols, size_tag) / sizeof *relocations;
    int error = 0;
    for (size_t i = first; i < count && error == 0; i++) {
        error = patch_slot(object, symbols, &relocations[i]);
    }
    return error;
}

static int patch_slots(struct dl_phdr_info *object, size_t size_of_info, void *unused) {
    (void)size_of_info;
    (void)unused;
    const struct symbols symbols = object_symbols(object);
    // Most relocations have no symbol. They come first, and need not even be paged in.
    const size_t first = number_in(&symbols, DT_RELACOUNT);
    return patch_relocations(object, &symbols, DT_RELA, DT_RELASZ, first)
               ?: patch_relocations(object, &symbols, DT_JMPREL, DT_PLTRELSZ, 0);
}

int attach(void) {
    static _Atomic bool is_attached;
    // The hooks are then bound already, by the preload. And the interposer, if it looked for the
    // next function only now, would be led back to them without end.
    if (is_attached || real_includes_interposer()) {
        return 0;
    }
    Dl_info unused;
    struct link_map *map = NULL;
    dladdr1(NAMES, &unused, (void **)&map, RTLD_DL_LINKMAP);
    struct symbols own = symbols_read(map->l_addr, map->l_ld);

    int error = dl_iterate_phdr(replace_symbol_table, &own);
    if (error == 0) {
        // It takes the lock that dlopen holds.
        dladdr(NAMES, &unused);
        error = dl_iterate_phdr(patch_slots, NULL);
    }
    if (error == 0) {
        is_attached = true;
    }
    return error;
}

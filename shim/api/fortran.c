#include "api/fortran.h"

#include "attach/object.h"

#include <dlfcn.h>

enum {
    MAX_RUNTIMES = 16,
    STDERR_UNIT = 0,
    STDOUT_UNIT = 6
};

struct runtimes {
    struct symbol_name name;
    size_t count;
    void (*flush[MAX_RUNTIMES])(int32_t *unit);
};

static int note_runtime(struct dl_phdr_info *object, size_t size_of_info, void *argument) {
    (void)size_of_info;
    struct runtimes *found = argument;
    const struct symbols symbols = object_symbols(object);
    const Elf64_Sym *symbol = symbols_find(&symbols, found->name);
    if (symbol != NULL) {
        found->flush[found->count++] = pointer_at(symbols.base + symbol->st_value);
    }
    return found->count == MAX_RUNTIMES;
}

void fortran_flush(void) {
    struct runtimes found = {.name = symbol_name_of("_gfortran_flush_i4")};
    dl_iterate_phdr(note_runtime, &found);
    for (size_t i = 0; i < found.count; i++) {
        // An object is listed before it is ready. This waits for the dlopen, which may yet fail.
        Dl_info unused;
        if (dladdr(found.flush[i], &unused) != 0) {
            found.flush[i](&(int32_t){STDOUT_UNIT});
            found.flush[i](&(int32_t){STDERR_UNIT});
        }
    }
}

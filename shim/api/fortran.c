#include "api/fortran.h"

#include "attach/object.h"
#include "base/lock.h"
#include "stack/stack.h"

#include <dlfcn.h>
#include <pthread.h>

enum {
    MAX_RUNTIMES = 16,
    STDERR_UNIT = 0,
    STDOUT_UNIT = 6
};

struct runtimes {
    size_t count;
    void (*flush[MAX_RUNTIMES])(int32_t *unit);
};

// A search through all loaded objects takes longer than the rest of quiet_push, so its results are
// kept until an object is loaded or unloaded.
static struct {
    // Also held over a fork: a child never gets dl_iterate_phdr's lock if another thread had it.
    struct lock lock;
    unsigned long long loads_and_unloads;
    struct runtimes runtimes;
    const struct caller *caller_without_fortran;
} cache;

static _Thread_local bool is_flushing;

static int count_changes(struct dl_phdr_info *object, size_t size_of_info, void *count) {
    (void)size_of_info;
    *(unsigned long long *)count = object->dlpi_adds + object->dlpi_subs;
    return 1;
}

static const Elf64_Sym *find_flush(const struct symbols *symbols) {
    return symbols_find(symbols, symbol_name_of("_gfortran_flush_i4"));
}

static int note_runtime(struct dl_phdr_info *object, size_t size_of_info, void *argument) {
    (void)size_of_info;
    struct runtimes *found = argument;
    const struct symbols symbols = object_symbols(object);
    const Elf64_Sym *symbol = find_flush(&symbols);
    if (symbol != NULL) {
        found->flush[found->count++] = pointer_at(symbols.base + symbol->st_value);
    }
    return found->count == MAX_RUNTIMES;
}

static bool uses_runtime(const struct dl_phdr_info *object) {
    const struct symbols symbols = object_symbols(object);
    for (const Elf64_Dyn *entry = symbols.dynamic; entry && entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == DT_NEEDED && strstr(symbols.names + entry->d_un.d_val, "libgfortran")) {
            return true;
        }
    }
    return find_flush(&symbols) != NULL;
}

static int is_fortran_caller(struct dl_phdr_info *object, size_t size_of_info, void *argument) {
    (void)size_of_info;
    const struct caller *caller = argument;
    for (size_t i = 0; i < caller->count_with_outer; i++) {
        if (strcmp(caller->objects[i], basename(object->dlpi_name)) == 0) {
            return uses_runtime(object);
        }
    }
    return false;
}

// A Fortran library on the stack may be calling back from inside a print statement. The unit is
// then locked, and flushing it would never return.
static bool is_called_from_fortran(void) {
    const struct caller *caller = stack_caller(true);
    if (caller == NULL || caller == cache.caller_without_fortran) {
        return false;
    }
    const bool is_called = dl_iterate_phdr(is_fortran_caller, (void *)caller) != 0;
    cache.caller_without_fortran = is_called ? NULL : caller;
    return is_called;
}

static void lock_cache(void) {
    lock_acquire(&cache.lock, LOCK_TIMEOUT_MS);
}

static void unlock_cache(void) {
    if (lock_is_held(&cache.lock)) {
        lock_release(&cache.lock);
    }
}

static void register_fork_handlers(void) {
    pthread_atfork(lock_cache, unlock_cache, unlock_cache);
}

static struct runtimes runtimes_to_flush(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_fork_handlers);
    if (!lock_acquire(&cache.lock, LOCK_TIMEOUT_MS)) {
        return (struct runtimes){0};
    }
    const unsigned long long known = cache.loads_and_unloads;
    dl_iterate_phdr(count_changes, &cache.loads_and_unloads);
    if (cache.loads_and_unloads != known) {
        cache.runtimes.count = 0;
        dl_iterate_phdr(note_runtime, &cache.runtimes);
    }
    struct runtimes found = cache.runtimes;
    if (found.count > 0 && is_called_from_fortran()) {
        found.count = 0;
    }
    lock_release(&cache.lock);
    return found;
}

void fortran_flush(void) {
    const struct runtimes found = runtimes_to_flush();
    is_flushing = true;
    for (size_t i = 0; i < found.count; i++) {
        // An object is listed before it is ready. This waits for the dlopen, which may yet fail.
        Dl_info unused;
        if (dladdr(found.flush[i], &unused) != 0) {
            found.flush[i](&(int32_t){STDOUT_UNIT});
            found.flush[i](&(int32_t){STDERR_UNIT});
        }
    }
    is_flushing = false;
}

bool fortran_is_flushing(void) {
    return is_flushing;
}

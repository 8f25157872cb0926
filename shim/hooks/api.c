// The names of quiet.h. A process may hold two copies of the library, such as a preloaded one and
// that of the Python package. The first has the hooks, so the second hands every call to it.
#include "api/calls.h"
#include "api/failure.h"
#include "hooks/export.h"
#include "libc/symbols.h"
#include "sinks/host.h"

#pragma GCC visibility push(default)
#include <quiet.h>
#pragma GCC visibility pop

// NULL if this copy is the first, or the first is too old to have the function.
static void *in_first_copy(const char *name) {
    const struct link_map *first = library_first_copy();
    if (first == NULL) {
        return NULL;
    }
    const struct symbols symbols = symbols_read(first->l_addr, first->l_ld);
    const Elf64_Sym *symbol = symbols_find(&symbols, symbol_name_of(name));
    return symbol != NULL ? pointer_at(symbols.base + symbol->st_value) : NULL;
}

int quiet_start(const char *rules) {
    __typeof__(quiet_start) *first = in_first_copy(__func__);
    if (first == NULL && library_is_second_copy()) {
        return failure_note(text_of("quiet: a libquiet.so without quiet_start is already loaded; "
                                    "upgrade it, or take it out of LD_PRELOAD"));
    }
    return first != NULL ? first(rules) : calls_start(rules);
}

void quiet_stop(void) {
    __typeof__(quiet_stop) *first = in_first_copy(__func__);
    first != NULL ? first() : calls_stop();
}

void quiet_flush(void) {
    __typeof__(quiet_flush) *first = in_first_copy(__func__);
    first != NULL ? first() : calls_flush();
}

const char *quiet_error(void) {
    __typeof__(quiet_error) *first = in_first_copy(__func__);
    return first != NULL ? first() : failure_latest();
}

int quiet_set(const char *name, const char *value) {
    __typeof__(quiet_set) *first = in_first_copy(__func__);
    return first != NULL ? first(name, value) : calls_set(name, value);
}

ssize_t quiet_next(char *buffer, size_t size, int timeout_ms) {
    __typeof__(quiet_next) *first = in_first_copy(__func__);
    return first != NULL ? first(buffer, size, timeout_ms)
                         : host_queue_take(buffer, buffer != NULL ? size : 0, timeout_ms);
}

size_t quiet_queued(void) {
    __typeof__(quiet_queued) *first = in_first_copy(__func__);
    return first != NULL ? first() : host_queue_size();
}

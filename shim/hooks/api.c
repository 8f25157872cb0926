// The names of quiet.h. A process may hold two copies of the library, such as a preloaded one and
// that of the Python package. The first has the hooks, so the second hands every call to it.
#include "api/calls.h"
#include "api/filter.h"
#include "api/layers.h"
#include "api/results.h"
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

static int fail_as_first_copy_is_old(void) {
    return result_fail(text_of("quiet: an older libquiet.so, without this call, is already loaded; "
                               "upgrade it, or take it out of LD_PRELOAD"));
}

int quiet_push(const char *rules, unsigned flags) {
    __typeof__(quiet_push) *first = in_first_copy(__func__);
    if (first == NULL && library_is_second_copy()) {
        return fail_as_first_copy_is_old();
    }
    return first != NULL ? first(rules, flags) : calls_push(rules, flags);
}

void quiet_pop(int layer) {
    __typeof__(quiet_pop) *first = in_first_copy(__func__);
    first != NULL ? first(layer) : calls_pop(layer);
}

int quiet_start(const char *rules) {
    __typeof__(quiet_start) *first = in_first_copy(__func__);
    if (first == NULL && library_is_second_copy()) {
        return fail_as_first_copy_is_old();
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
    // This copy has an error of its own only if the first was too old for a call.
    return first != NULL && *result_error() == '\0' ? first() : result_error();
}

int quiet_set(const char *name, const char *value) {
    __typeof__(quiet_set) *first = in_first_copy(__func__);
    return first != NULL ? first(name, value) : calls_set(name, value);
}

ssize_t quiet_next(char *buffer, size_t size, int timeout_ms) {
    __typeof__(quiet_next) *first = in_first_copy(__func__);
    return first != NULL ? first(buffer, size, timeout_ms)
                         : host_next(buffer, buffer != NULL ? size : 0, timeout_ms);
}

size_t quiet_queued(void) {
    __typeof__(quiet_queued) *first = in_first_copy(__func__);
    return first != NULL ? first() : host_queued_bytes();
}

ssize_t quiet_read(int layer, char *buffer, size_t size) {
    __typeof__(quiet_read) *first = in_first_copy(__func__);
    return first != NULL ? first(layer, buffer, size)
                         : layer_read(layer, buffer, buffer != NULL ? size : 0);
}

ssize_t quiet_wait(int layer, int timeout_ms) {
    __typeof__(quiet_wait) *first = in_first_copy(__func__);
    return first != NULL ? first(layer, timeout_ms) : layer_wait(layer, timeout_ms);
}

const char *quiet_stack(void) {
    __typeof__(quiet_stack) *first = in_first_copy(__func__);
    return first != NULL ? first() : filter_stack();
}

const char *quiet_filter(int descriptor, const char *stack, const char *text) {
    __typeof__(quiet_filter) *first = in_first_copy(__func__);
    return first != NULL ? first(descriptor, stack, text) : filter_text(descriptor, stack, text);
}

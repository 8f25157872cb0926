// The calls of quiet.h. A process may hold two copies of the library, such as a preloaded one and
// that of the Python package. The first has the hooks, so the second hands every call to it.
#include "api/filter.h"
#include "api/fortran.h"
#include "api/layers.h"
#include "attach/attach.h"
#include "engine/format.h"
#include "libc/real.h"
#include "libc/symbols.h"
#include "output/finish.h"
#include "output/startup.h"
#include "output/thread.h"
#include "process/process.h"
#include "rules/sources.h"
#include "sinks/host.h"

#include <pthread.h>
#include <stdlib.h>

#pragma GCC visibility push(default)
#include <quiet.h>
#pragma GCC visibility pop

// The strings that a thread's calls have returned. They are kept under keys and not in thread-local
// arrays, which every thread of every application would pay for.
static pthread_key_t error_key;
static pthread_key_t result_key;
static bool has_keys;

static void create_keys(void) {
    has_keys =
        pthread_key_create(&error_key, free) == 0 && pthread_key_create(&result_key, free) == 0;
}

static bool keys_exist(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_keys);
    return has_keys;
}

// Frees the buffer, and returns this thread's copy of it. NULL if memory ran out.
static const char *keep_for_thread(const pthread_key_t *key, struct buffer *text) {
    const char *kept = NULL;
    if (keys_exist() && !text->failed) {
        free(pthread_getspecific(*key));
        pthread_setspecific(*key, strndup(buffer_text(text).bytes, text->length));
        kept = pthread_getspecific(*key);
    }
    buffer_free(text);
    return kept;
}

// Notes the line for quiet_error, frees it, and returns -1.
static int fail_with(struct buffer *why) {
    why->length -= text_ends_with(buffer_text(why), '\n');
    buffer_append_string(why, why->length == 0 ? "quiet: out of memory" : "");
    keep_for_thread(&error_key, why);
    return -1;
}

static int fail(const char *line) {
    struct buffer why = {0};
    buffer_append_string(&why, line);
    return fail_with(&why);
}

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

static bool is_active(void) {
    return startup_is_done && process.is_active;
}

static void flush(void) {
    if (is_active()) {
        fortran_flush();
        finish_own_text();
    }
}

// Returns 0, or -1 with the reason noted.
static int prepare_for(const char *rules) {
    if (library_is_second_copy()) {
        return fail("quiet: an older libquiet.so, without this call, is already loaded; "
                    "upgrade it, or take it out of LD_PRELOAD");
    }
    if (rules == NULL) {
        return fail("quiet: the rules are NULL; pass the text of a rule file");
    }
    if (!startup_await()) {
        return fail("quiet: the library cannot start yet; call it from main or later");
    }
    host_open();
    return 0;
}

static bool attach_or_explain(struct buffer *why) {
    const int error = attach();
    if (error != 0) {
        buffer_append_string(why, "quiet: cannot attach to this process: ");
        buffer_append_string(why, strerrordesc_np(error));
        buffer_append_string(why, "; preload the library instead");
    }
    return error == 0;
}

int quiet_push(const char *rules, unsigned flags) {
    __typeof__(quiet_push) *first = in_first_copy(__func__);
    if (first != NULL) {
        return first(rules, flags);
    }
    const unsigned known =
        QUIET_THIS_THREAD | QUIET_BEHIND | QUIET_TEMPORARY | QUIET_COLLECT | QUIET_OWN_REPLAY;
    if ((flags & ~known) != 0) {
        return fail("quiet: unknown flag; use those of quiet.h, or upgrade the library");
    }
    if (prepare_for(rules) != 0) {
        return -1;
    }
    if (!process.is_active) {
        return 1; // QUIET_OFF leaves the process as it is
    }
    fortran_flush();
    struct buffer why = {0};
    const int handle = layer_push(rules, flags, &why);
    if (handle > 0 && attach_or_explain(&why)) {
        return handle;
    }
    layer_pop(handle);
    return fail_with(&why);
}

void quiet_pop(int layer) {
    __typeof__(quiet_pop) *first = in_first_copy(__func__);
    if (first != NULL) {
        first(layer);
    } else if (is_active()) {
        fortran_flush();
        layer_pop(layer);
    }
}

static void stop(void) {
    struct buffer why = {0};
    flush();
    sources_set_text(NULL, &why);
    buffer_free(&why);
}

int quiet_start(const char *rules) {
    __typeof__(quiet_start) *first = in_first_copy(__func__);
    if (first != NULL) {
        return first(rules);
    }
    if (prepare_for(rules) != 0) {
        return -1;
    }
    if (!process.is_active) {
        return 0;
    }
    flush();
    struct buffer why = {0};
    if (!sources_set_text(rules, &why)) {
        return fail_with(&why);
    }
    if (!attach_or_explain(&why)) {
        stop();
        return fail_with(&why);
    }
    return 0;
}

void quiet_stop(void) {
    __typeof__(quiet_stop) *first = in_first_copy(__func__);
    if (first != NULL) {
        first();
    } else if (is_active()) {
        stop();
    }
}

void quiet_flush(void) {
    __typeof__(quiet_flush) *first = in_first_copy(__func__);
    first != NULL ? first() : flush();
}

const char *quiet_error(void) {
    __typeof__(quiet_error) *first = in_first_copy(__func__);
    // A second copy has an error of its own only if the first was too old for a call.
    const char *own = keys_exist() ? pthread_getspecific(error_key) : NULL;
    return own ?: (first != NULL ? first() : "");
}

// What a regex allows for a group, so that a template can name it.
static bool is_name(const char *name) {
    static const char ALLOWED[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";
    return name != NULL && strspn(name, ALLOWED) == strlen(name) &&
           strspn(name, "0123456789") == 0 && *name != '\0';
}

int quiet_set(const char *name, const char *value) {
    __typeof__(quiet_set) *first = in_first_copy(__func__);
    if (first != NULL) {
        return first(name, value);
    }
    if (!is_name(name)) {
        return fail("quiet: not a name; use ASCII letters, digits and _, and no digit first");
    }
    if (format_field_named(name) != FIELD_NAMED) {
        return fail("quiet: that is the name of a built-in field; choose another");
    }
    struct workspace *workspace = startup_await() ? thread_workspace() : NULL;
    if (workspace == NULL) {
        return 0; // the shim is off, and no message will ask
    }
    if (value == NULL) {
        workspace_clear_value(workspace, name);
        return 0;
    }
    return workspace_set_value(workspace, name, text_of(value), true)
               ? 0
               : fail("quiet: out of memory");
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
    if (first != NULL) {
        return first();
    }
    struct buffer names = {0};
    filter_list_stack(&names);
    return keep_for_thread(&result_key, &names) ?: "";
}

const char *quiet_filter(int descriptor, const char *stack, const char *text) {
    __typeof__(quiet_filter) *first = in_first_copy(__func__);
    if (first != NULL) {
        return first(descriptor, stack, text);
    }
    struct buffer kept = {0};
    return filter_text(descriptor, stack, text, &kept) ? keep_for_thread(&result_key, &kept) : NULL;
}

#include "exec/preload_entry.h"

#include "base/buffer.h"
#include "base/memory.h"

#include <dlfcn.h>

static const char ASSIGNMENT[] = "LD_PRELOAD=";
static const char SEPARATORS[] = " :";
static const char USUAL_NAME[] = "libquiet.so";

// glibc's loader expands $LIB to the system's folder of libraries, from where this leads back to
// the root. musl's takes it literally.
static const char DETOUR[] = "/$LIB/../../..";

static const char *own_name = USUAL_NAME;
static const char *own_path = ""; // absolute, or empty

static const char *made_absolute(const char *path) {
    struct buffer whole = {0};
    if (!buffer_append_working_folder(&whole)) {
        buffer_free(&whole);
        return "";
    }
    buffer_append(&whole, (struct text){path, strlen(path) + 1});
    return whole.failed ? "" : whole.bytes;
}

void preload_entry_learn(void) {
    Dl_info self;
    if (dladdr(&own_name, &self) != 0) {
        const char *path = *self.dli_fname == '/' ? self.dli_fname : made_absolute(self.dli_fname);
        own_name = basename(self.dli_fname);
        own_path = strpbrk(path, SEPARATORS) == NULL ? path : "";
    }
}

bool preload_entry_can_hide(void) {
    return *own_path != '\0';
}

static bool is_ours(struct text entry) {
    const char *slash = memrchr(entry.bytes, '/', entry.length);
    const struct text name =
        slash != NULL ? text_from(entry, (size_t)(slash + 1 - entry.bytes)) : entry;
    // Whoever writes $LIB or $PLATFORM has a library for each kind of child.
    const bool is_chosen_by_loader =
        memchr(entry.bytes, '$', entry.length) != NULL && !text_starts_with(entry, DETOUR);
    return !is_chosen_by_loader && (text_equals(name, own_name) || text_equals(name, USUAL_NAME));
}

static struct text take_entry(const char **rest) {
    const struct text entry = {*rest, strcspn(*rest, SEPARATORS)};
    *rest += entry.length;
    return entry;
}

static struct text take_separators(const char **rest) {
    const struct text separators = {*rest, strspn(*rest, SEPARATORS)};
    *rest += separators.length;
    return separators;
}

static size_t count_ours(const char *variable) {
    size_t count = 0;
    for (const char *rest = variable + strlen(ASSIGNMENT); *rest != '\0'; take_separators(&rest)) {
        count += is_ours(take_entry(&rest));
    }
    return count;
}

bool preload_entry_is_in(const char *variable) {
    return *variable == *ASSIGNMENT && strncmp(variable, ASSIGNMENT, strlen(ASSIGNMENT)) == 0 &&
           count_ours(variable) > 0;
}

size_t preload_entry_room(const char *variable) {
    return strlen(variable) + 1 + count_ours(variable) * (strlen(DETOUR) + strlen(own_path));
}

static char *put(char *out, struct text text) {
    return mempcpy(out, text.bytes, text.length);
}

static char *put_entry(char *out, struct text entry, enum spelling spelling) {
    const bool has_detour = text_starts_with(entry, DETOUR);
    if (spelling == SPELLING_PLAIN && has_detour) {
        return put(out, text_from(entry, strlen(DETOUR)));
    }
    const struct text path = *entry.bytes == '/' ? entry : text_of(own_path);
    if (spelling == SPELLING_FOR_GLIBC_ONLY && !has_detour && path.length > 0) {
        return put(put(out, text_of(DETOUR)), path);
    }
    return put(out, entry);
}

bool preload_entry_respell(const char *variable, enum spelling spelling, char *out) {
    char *const list = put(out, text_of(ASSIGNMENT));
    char *end = list;
    for (const char *rest = variable + strlen(ASSIGNMENT); *rest != '\0';) {
        const struct text separators = take_separators(&rest);
        const struct text entry = take_entry(&rest);
        if (!is_ours(entry)) {
            const bool is_now_first = spelling == SPELLING_REMOVED && end == list;
            end = put(is_now_first ? end : put(end, separators), entry);
        } else if (spelling != SPELLING_REMOVED) {
            end = put_entry(put(end, separators), entry, spelling);
        }
    }
    *end = '\0';
    return end != list;
}

void preload_entry_respell_in(char **slot, enum spelling spelling) {
    char *changed = slot != NULL ? memory_allocate(preload_entry_room(*slot)) : NULL;
    if (changed == NULL) {
        return;
    }
    preload_entry_respell(*slot, spelling, changed);
    if (strcmp(changed, *slot) != 0) {
        *slot = changed;
    } else {
        memory_free(changed);
    }
}

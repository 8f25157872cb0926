#include "cli/suggest/origin.h"

#include "base/glob.h"
#include "base/hash.h"
#include "cli/report.h"
#include "engine/runtimes.h"

#include <ctype.h>
#include <stdlib.h>

enum {
    MAX_ORIGINS = 4096,
    BUCKETS = 1024,
    WHEEL_HASH_DIGITS = 8,
    SHORTEST_OPEN_STEM = sizeof "libfoo" - 1,
};

// These print, or make calls, on behalf of their caller.
static const char *const GO_BETWEENS[] = {
    "libffi*",       "_ctypes.*",     "_cffi_*",    "_asyncio.*",
    "libgomp*",      "libomp*",       "libiomp*",   "libtbb*",
    "libglog*",      "libspdlog*",    "libfmt.*",   "liblog4c*",
    "libboost_log*", "libabsl_*log*", "libglib-2*", "libQt?Core*",
    "libncurses*",   "libtinfo*",     NULL,
};

// Other launchers are recognised by the lines that they repeat. These may start programs on other
// machines, whose lines are not recorded.
static const char *const LAUNCHERS[] = {
    "libopen-rte*", "libprrte*", "libpmix*", "mca_iof_*", "libslurm*", NULL,
};

// Event loops and test frameworks run the whole application as their callback.
static const char *const FRAMEWORKS[] = {
    "libevent*",     "libev.*",   "libgio-*",      "libgobject-*", "libgtk*",     "libgdk*",
    "libQt*",        "libwx_*",   "libglut*",      "libglfw*",     "libSDL*",     "libgtest*",
    "libcmocka*",    "libcheck*", "libcriterion*", "libcunit*",    "libcppunit*", "libboost_*",
    "libbenchmark*", "uvloop*",   "_greenlet*",    NULL,
};

static const char VIA_PREFIX[] = "via:";

static struct emitter *emitters;
static struct emitter unknown_emitter = {.kind = EMITTER_UNKNOWN, .name = ""};

static bool is_among(const char *name, const char *const *globs) {
    while (*globs != NULL && !glob_matches(*globs, name)) {
        globs++;
    }
    return *globs != NULL;
}

static bool is_shared_object(const char *name) {
    return glob_matches("*.so", name) || glob_matches("*.so.*", name) ||
           glob_matches("*.node", name);
}

// Returns the length of the name without its version, its Python ABI tag and a wheel's hash.
static size_t stem_length(const char *name) {
    size_t length = 1 + strcspn(name + 1, ".-");
    while (name[length] == '-' && !isdigit((unsigned char)name[length + 1]) &&
           strspn(name + length + 1, "0123456789abcdef") < WHEEL_HASH_DIGITS) {
        length += 1 + strcspn(name + length + 1, ".-");
    }
    return length;
}

// "libfoo-1a2b3c4d.so.2" gives "libfoo*". A short stem or a Python module's keeps the mark after
// it, as "libz*" would match libzmq, and "solver*" a program of that name.
static char *mute_value(enum emitter_kind kind, const char *name) {
    size_t length = stem_length(name);
    if (length < SHORTEST_OPEN_STEM || !text_starts_with(text_of(name), "lib")) {
        length++;
    }
    char *value = NULL;
    require_memory(asprintf(&value, "%s%.*s*", kind == EMITTER_CALLBACK ? VIA_PREFIX : "",
                            (int)length, name) >= 0);
    // These bytes mean something in a glob, a list, a rule file's string or a shell's quotes.
    for (char *at = value; at[1] != '\0'; at++) {
        if (!isgraph((unsigned char)*at) || strchr("[*,\"\\'", *at) != NULL) {
            *at = '?';
        }
    }
    return value;
}

static struct emitter *emitter_named(enum emitter_kind kind, const char *name) {
    struct emitter **place = &emitters;
    while (*place != NULL && ((*place)->kind != kind || strcmp((*place)->name, name) != 0)) {
        place = &(*place)->next;
    }
    if (*place == NULL) {
        struct emitter *emitter = malloc(sizeof *emitter);
        require_memory(emitter != NULL);
        *emitter = (struct emitter){kind, name, .is_known_launcher = is_among(name, LAUNCHERS)};
        if (kind >= EMITTER_LIBRARY) {
            emitter->mute = mute_value(kind, name);
            emitter->glob = emitter->mute + (kind == EMITTER_CALLBACK ? strlen(VIA_PREFIX) : 0);
        }
        *place = emitter;
    }
    return *place;
}

static struct emitter *emitter_of(const char *const *objects, size_t count) {
    const char *application = NULL;
    for (size_t i = 0; i < count; i++) {
        const enum object_kind kind = object_kind_of(objects[i]);
        if (!is_shared_object(objects[i]) || kind == OBJECT_LANGUAGE) {
            application = application ?: objects[i];
        } else if (application != NULL && is_among(objects[i], FRAMEWORKS)) {
            break;
        } else if (kind == OBJECT_LIBRARY && !is_among(objects[i], GO_BETWEENS)) {
            return emitter_named(application == NULL ? EMITTER_LIBRARY : EMITTER_CALLBACK,
                                 objects[i]);
        }
    }
    return emitter_named(EMITTER_APPLICATION, application ?: "");
}

// The main program is left out of a stack unless it comes first, so `library` is given all of it.
static struct caller caller_of(struct text stack) {
    char *names = strndup(stack.bytes, stack.length);
    const char **objects = calloc(stack.length + 1, sizeof *objects);
    require_memory(names != NULL && objects != NULL);
    size_t count = 0;
    while (names != NULL) {
        objects[count++] = strsep(&names, "/");
    }
    const bool starts_in_program = !is_shared_object(objects[0]);
    return (struct caller){.count = starts_in_program ? 1 : count,
                           .objects = objects,
                           .count_with_outer = count,
                           .starts_in_program = starts_in_program};
}

const struct emitter *origin_libraries(void) {
    struct emitter *first = NULL;
    for (struct emitter *emitter = emitters; emitter != NULL; emitter = emitter->next) {
        if (emitter_is_library(emitter) && emitter->lines > 0) {
            struct emitter **place = &first;
            while (*place != NULL && (*place)->lines >= emitter->lines) {
                place = &(*place)->next_library;
            }
            emitter->next_library = *place;
            *place = emitter;
        }
    }
    return first;
}

const struct origin *origin_unknown(enum stream stream) {
    static const struct origin unknown[STREAM_COUNT] = {
        {.emitter = &unknown_emitter, .stream = STREAM_STDOUT, .stack = ""},
        {.emitter = &unknown_emitter, .stream = STREAM_STDERR, .stack = ""},
    };
    return &unknown[stream];
}

const struct origin *origin_of(struct text stack, enum stream stream, bool is_forwarded) {
    static struct origin *buckets[BUCKETS];
    static size_t count;
    struct origin **bucket = &buckets[hash_text(stack) % BUCKETS];
    for (const struct origin *origin = *bucket; origin != NULL; origin = origin->next) {
        if (origin->stream == stream && origin->is_forwarded == is_forwarded &&
            text_equals(stack, origin->stack)) {
            return origin;
        }
    }
    if (stack.length == 0 || count == MAX_ORIGINS) {
        return origin_unknown(stream);
    }
    struct origin *origin = malloc(sizeof *origin);
    char *copy = strndup(stack.bytes, stack.length);
    require_memory(origin != NULL && copy != NULL);
    const struct caller caller = caller_of(stack);
    *origin = (struct origin){emitter_of(caller.objects, caller.count_with_outer),
                              caller,
                              stream,
                              is_forwarded,
                              copy,
                              *bucket};
    count++;
    *bucket = origin;
    return origin;
}

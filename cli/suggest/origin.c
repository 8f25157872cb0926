#include "cli/suggest/origin.h"

#include "base/glob.h"
#include "base/hash.h"
#include "cli/report.h"

#include <stdlib.h>

enum {
    MAX_ORIGINS = 4096,
    BUCKETS = 1024,
};

// An interpreter's output is that of the program that it runs.
static const char *const INTERPRETERS[] = {
    "libpython*",  "libpypy*",          "libperl*",  "libruby*", "libnode*",
    "libuv.*",     "libjava.*",         "libjvm.*",  "libnio.*", "libjli.*",
    "libphp*",     "liblua*",           "libtcl*",   "libR.*",   "libjulia*",
    "libcoreclr*", "libSystem.Native*", "libguile*", NULL,
};

// These print, or call, on behalf of whoever called them.
static const char *const GO_BETWEENS[] = {
    "libc.so*",   "libpthread*", "ld-linux*",    "libstdc++*",  "libc++*",       "libgfortran*",
    "libstd-*",   "libgnat*",    "libcob.*",     "libgo.*",     "libffi*",       "_ctypes.*",
    "_cffi_*",    "_asyncio.*",  "libgomp*",     "libomp*",     "libiomp*",      "libtbb*",
    "libglog*",   "libspdlog*",  "libfmt.*",     "liblog4c*",   "libboost_log*", "libabsl_*log*",
    "libglib-2*", "libQt?Core*", "libreadline*", "libncurses*", "libtinfo*",     "libedit.*",
    NULL,
};

// Others are found out when they repeat a line, but these may start programs that the shim cannot
// see, on other machines.
static const char *const LAUNCHERS[] = {
    "libopen-pal*", "libopen-rte*", "libprrte*", "libpmix*", "mca_iof_*", "libslurm*", NULL,
};

// Event loops and test frameworks run the whole application as their callback.
static const char *const FRAMEWORKS[] = {
    "libevent*",     "libev.*",   "libgio-*",      "libgobject-*", "libgtk*",     "libgdk*",
    "libQt*",        "libwx_*",   "libglut*",      "libglfw*",     "libSDL*",     "libgtest*",
    "libcmocka*",    "libcheck*", "libcriterion*", "libcunit*",    "libcppunit*", "libboost_*",
    "libbenchmark*", "uvloop*",   "_greenlet*",    NULL,
};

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

static struct emitter *emitter_named(enum emitter_kind kind, const char *name) {
    struct emitter *emitter = emitters;
    while (emitter != NULL && (emitter->kind != kind || strcmp(emitter->name, name) != 0)) {
        emitter = emitter->next;
    }
    if (emitter == NULL) {
        emitter = malloc(sizeof *emitter);
        require_memory(emitter != NULL);
        *emitter = (struct emitter){kind, name, is_among(name, LAUNCHERS), 0, emitters};
        emitters = emitter;
    }
    return emitter;
}

static struct emitter *emitter_of(const char *const *objects, size_t count) {
    const char *application = NULL;
    for (size_t i = 0; i < count; i++) {
        if (!is_shared_object(objects[i]) || is_among(objects[i], INTERPRETERS)) {
            application = application ?: objects[i];
        } else if (application != NULL && is_among(objects[i], FRAMEWORKS)) {
            break;
        } else if (!is_among(objects[i], GO_BETWEENS)) {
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

const struct emitter *origin_emitters(void) {
    return emitters;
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

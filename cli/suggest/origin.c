#include "cli/suggest/origin.h"

#include "base/glob.h"
#include "base/hash.h"
#include "cli/report.h"
#include "cli/suggest/vocabulary.h"
#include "engine/runtimes.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MAX_ORIGINS = 4096,
    BUCKETS = 1024,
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

// The lines that those print about themselves. GTK's failed checks count as GLib's, since a tail
// call leaves only GLib on the stack.
static const char OWN_MESSAGE[] =
    "\\b(?:GLib|Gtk|Gdk|Pango|GStreamer)[\\w-]*-(?:[A-Z]+|Message)\\b"
    "|^Q[A-Z]\\w+:[: ]|^qt\\.[\\w.]+: "
    "|InitGoogleLogging\\(|absl::InitializeLog\\(|^Could not create log"
    "|^(?:libgomp|OMP|TBB Warning|log4c\\w+):|^\\[\\*\\*\\* LOG ERROR";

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

// "libfoo-1a2b3c4d.so.2" gives "libfoo*", without the version, a wheel's hash or Python's ABI tag.
// A short stem or a Python module's keeps what follows it, as "libz*" would match libzmq, and
// "solver*" a program of that name.
static char *mute_value(enum emitter_kind kind, const char *name) {
    size_t length = first_match("^.+?(?=\\.|-\\d|-[\\da-f]{8}|$)", text_of(name)).length;
    if (length < SHORTEST_OPEN_STEM || !text_starts_with(text_of(name), "lib")) {
        length += text_starts_with(text_of(name + length), ".so") ? strlen(".so") : 1;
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
    struct emitter **link = &emitters;
    while (*link != NULL && ((*link)->kind != kind || strcmp((*link)->name, name) != 0)) {
        link = &(*link)->next;
    }
    if (*link == NULL) {
        struct emitter *emitter = malloc(sizeof *emitter);
        require_memory(emitter != NULL);
        *emitter = (struct emitter){kind, name, .is_known_launcher = is_among(name, LAUNCHERS),
                                    .prints_for_others = is_among(name, GO_BETWEENS)};
        if (kind >= EMITTER_LIBRARY) {
            emitter->mute = mute_value(kind, name);
            emitter->glob = emitter->mute + (kind == EMITTER_CALLBACK ? strlen(VIA_PREFIX) : 0);
        }
        *link = emitter;
    }
    return *link;
}

// The innermost library on the stack, unless the line is the application's.
static struct emitter *emitter_of(const struct caller *caller) {
    bool is_callback = !caller_is_library(caller);
    for (size_t i = is_callback; caller->has_library && i < caller->count_with_outer; i++) {
        const char *name = caller->objects[i];
        const bool is_language = object_kind_of(name) == OBJECT_LANGUAGE;
        is_callback |= is_language || i >= caller->count;
        if (is_callback && is_among(name, FRAMEWORKS)) {
            break;
        }
        if (!is_language && !is_among(name, GO_BETWEENS)) {
            return emitter_named(is_callback ? EMITTER_CALLBACK : EMITTER_LIBRARY, name);
        }
    }
    return emitter_named(EMITTER_APPLICATION, caller->objects[0]);
}

const struct emitter *origin_libraries(void) {
    struct emitter *first = NULL;
    for (struct emitter *emitter = emitters; emitter != NULL; emitter = emitter->next) {
        if (emitter_is_library(emitter) && emitter->lines > 0) {
            struct emitter **link = &first;
            while (*link != NULL && (*link)->lines >= emitter->lines) {
                link = &(*link)->next_library;
            }
            emitter->next_library = *link;
            *link = emitter;
        }
    }
    return first;
}

const struct origin *origin_unknown(enum stream stream) {
    static struct origin unknown[STREAM_COUNT] = {
        {&unknown_emitter, .stream = STREAM_STDOUT, .as_forwarded = &unknown[STREAM_STDOUT]},
        {&unknown_emitter, .stream = STREAM_STDERR, .as_forwarded = &unknown[STREAM_STDERR]},
    };
    return &unknown[stream];
}

static struct origin *copy_of(const struct origin *origin) {
    struct origin *copy = malloc(sizeof *copy);
    require_memory(copy != NULL);
    *copy = *origin;
    return copy;
}

static size_t take_number(char **fields) {
    return strtoul(strsep(fields, ", ") ?: "", NULL, 10);
}

static struct origin *create_origin(struct text description, enum stream stream) {
    // The description is stored twice, as reading it cuts it into pieces.
    char *copies = calloc(2, description.length + 1);
    const char **objects = calloc(description.length + 1, sizeof *objects);
    require_memory(copies != NULL && objects != NULL);
    struct origin origin = {.stream = stream,
                            .description = memcpy(copies, description.bytes, description.length)};
    char *rest = memcpy(copies + description.length + 1, description.bytes, description.length);
    struct caller *caller = &origin.caller;
    origin.level = (enum level)(take_number(&rest) % LEVEL_COUNT);
    origin.is_piece = take_number(&rest) != 0;
    const size_t inner_count = take_number(&rest);
    caller->has_library = take_number(&rest) != 0;
    caller->starts_in_program = take_number(&rest) == 0;
    for (caller->objects = objects; rest != NULL && *rest != '\0';) {
        objects[caller->count_with_outer++] = strsep(&rest, "/");
    }
    caller->count = inner_count < caller->count_with_outer ? inner_count : caller->count_with_outer;
    origin.emitter = caller->count > 0 ? emitter_of(caller) : &unknown_emitter;

    origin.as_forwarded = copy_of(&origin);
    origin.as_forwarded->is_forwarded = true;
    if (objects[0] != NULL && origin.emitter->kind == EMITTER_APPLICATION &&
        origin.emitter->prints_for_others) {
        origin.as_own_message = copy_of(&origin);
        origin.as_own_message->emitter = emitter_named(EMITTER_LIBRARY, objects[0]);
    }
    return copy_of(&origin);
}

const struct origin *origin_of(struct text description, enum stream stream, struct text line) {
    static struct origin *buckets[BUCKETS];
    static size_t count;
    struct origin **link = &buckets[hash_text(description) % BUCKETS];
    while (*link != NULL &&
           ((*link)->stream != stream || !text_equals(description, (*link)->description))) {
        link = &(*link)->next;
    }
    if (*link == NULL) {
        if (count == MAX_ORIGINS) {
            return origin_unknown(stream);
        }
        count++;
        *link = create_origin(description, stream);
    }
    // GLib and libgomp print a blank line before a warning.
    const struct origin *own = (*link)->as_own_message;
    return own != NULL && (line.length == 0 || matches(OWN_MESSAGE, line)) ? own : *link;
}

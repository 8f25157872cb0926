// Works out from a line's stack whose line it is.
#pragma once

#include "engine/callbacks.h"

enum emitter_kind {
    EMITTER_UNKNOWN,
    EMITTER_APPLICATION,
    EMITTER_LIBRARY,
    EMITTER_CALLBACK, // the application, when a library had called it
};

// The program or library that a line is attributed to. This is not always the object that made the
// output call: a line printed through glog belongs to glog's caller.
struct emitter {
    enum emitter_kind kind;
    const char *name;
    const char *glob; // matches other builds and releases of the library too
    const char *mute; // the value for --mute
    bool is_known_launcher;
    bool prints_for_others;  // so muting it would hide its callers' lines too
    bool uses_childs_stdout; // a launcher has printed such a line of it again
    uint64_t recorded;       // lines in the recording
    uint64_t repeated;       // those of them that another process had printed before
    uint64_t lines;          // that no rule took, and that a `library` or `via` rule could
    struct emitter *next;
    struct emitter *next_library; // see origin_libraries
};

// Equal origins are one object, which lasts until the process ends.
struct origin {
    struct emitter *emitter;
    struct caller caller;
    enum stream stream;
    enum level level; // the line's own, or that of the line which it continues
    bool is_piece;    // the line was let out unfinished, as its end was slow to come
    // The line came from a child's stdout, which rules do not see until a launcher prints it again.
    bool is_forwarded;

    const char *description;
    struct origin *as_forwarded;   // the same with `is_forwarded`
    struct origin *as_own_message; // the same with the printer as emitter, if it prints for others
    struct origin *next;
};

// `description` is the part of a record from its level to its stack: see engine/format.h.
const struct origin *origin_of(struct text description, enum stream stream, struct text line);

// The origin of a saved log's lines, and of those that the shim did not see.
const struct origin *origin_unknown(enum stream stream);

// Lists the libraries that have `lines`, noisiest first. Returns the first, or NULL.
const struct emitter *origin_libraries(void);

// A launcher, such as mpirun, prints other processes' output again.
static inline bool emitter_is_launcher(const struct emitter *emitter) {
    return emitter->is_known_launcher || emitter->repeated > emitter->recorded / 2;
}

// Whether its lines are a library's own, printed directly or through a callback.
static inline bool emitter_is_library(const struct emitter *emitter) {
    return emitter->kind >= EMITTER_LIBRARY && !emitter_is_launcher(emitter);
}

// Whether a rule can tell the origin's lines by `library` or `via`.
static inline bool origin_shows_library(const struct origin *origin) {
    return origin->emitter->kind >= EMITTER_LIBRARY && !origin->is_forwarded;
}

// Whether their lines could be one message. The rest of the stack may differ from line to line.
static inline bool origins_are_alike(const struct origin *one, const struct origin *other) {
    return one->emitter == other->emitter && one->stream == other->stream &&
           one->is_forwarded == other->is_forwarded;
}

// Who printed a line of a command's output.
#pragma once

#include "engine/callbacks.h"

enum emitter_kind {
    EMITTER_UNKNOWN,
    EMITTER_APPLICATION,
    EMITTER_LIBRARY,
    EMITTER_CALLBACK, // the application, when a library had called it
};

struct emitter {
    enum emitter_kind kind;
    const char *name; // of the program or the library
    bool is_launcher; // it prints other processes' output again
    uint64_t lines;   // that a `library` or `via` rule could take
    struct emitter *next;
};

// Equal origins are one object, which lasts for good.
struct origin {
    struct emitter *emitter;
    struct caller caller;
    enum stream stream;
    // It came from a child's stdout, which rules do not see until the launcher prints it again.
    bool is_forwarded;
    const char *stack;
    struct origin *next;
};

// The first of all that have printed, or NULL.
const struct emitter *origin_emitters(void);

// That of a saved log's lines, and of those that the shim did not see.
const struct origin *origin_unknown(enum stream stream);

// `stack` is the value of the template field {stack}.
const struct origin *origin_of(struct text stack, enum stream stream, bool is_forwarded);

// Whether a rule can tell its lines by `library` or `via`.
static inline bool origin_shows_library(const struct origin *origin) {
    const enum emitter_kind kind = origin->emitter->kind;
    return (kind == EMITTER_LIBRARY || kind == EMITTER_CALLBACK) && !origin->is_forwarded;
}

// Whether their lines could be one message. The rest of the stack may differ from line to line.
static inline bool origins_are_alike(const struct origin *one, const struct origin *other) {
    return one->emitter == other->emitter && one->stream == other->stream &&
           one->is_forwarded == other->is_forwarded;
}

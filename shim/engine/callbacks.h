// What the engine asks of the program that runs it, and what it hands over.
#pragma once

#include "engine/rules.h"

// Who printed a line: file names without folders, from the innermost outward.
struct caller {
    size_t count; // up to the main program: what `library` sees
    const char *const *objects;
    // objects[count] to objects[count_with_outer - 1] are the shared objects beyond frames of the
    // main program, for `via`. It may be 0 when there are none, or they were not looked for.
    size_t count_with_outer;
    bool starts_in_program;  // objects[0] is the main program
    bool starts_in_language; // or a language's runtime: see runtimes.h
    bool has_library;        // some object is neither
    bool is_lasting;         // its address will never stand for another caller
};

// Whether the printer is known, and is neither the program nor a language's runtime.
static inline bool caller_is_library(const struct caller *caller) {
    return caller != NULL && caller->count > 0 && !caller->starts_in_program &&
           !caller->starts_in_language;
}

// A message on its way to a destination.
struct message {
    struct text bytes;    // ends in '\n'
    struct text original; // as it was printed, unformatted; it may lack the '\n'
    const char *rule;
    enum level level;
    enum stream stream;
    const char *library; // "" when unknown
    bool stays; // a notice among kept lines: it belongs wherever the application writes those of
                // `stream`
};

struct stamp {
    int64_t wall_ms;
    int64_t pid;
    int64_t tid;
};

enum verdict {
    VERDICT_PASS, // no rule decided, or the destination failed
    VERDICT_KEEP,
    VERDICT_SHOW, // QUIET_SHOW overruled the rule
    VERDICT_DROP,
    VERDICT_ROUTE,
};

struct engine_callbacks {
    // Writes part of the input to its stream, and returns how much of it went out. Less than all
    // ends the feed.
    size_t (*pass)(void *context, struct text input);
    // Writes held or formatted text to its stream. What does not go out is the callback's to keep;
    // false ends the feed.
    bool (*emit)(void *context, struct text text);
    bool (*send)(void *context, const struct destination *to, const struct message *message);
    // One line, starting "quiet: " and ending in '\n'.
    void (*warn)(void *context, struct text line);
    struct stamp (*stamp)(void *context);
    int64_t (*monotonic_ms)(void *context);

    // Optional. Who is printing the present input, or NULL. The result must stay valid for good.
    const struct caller *(*caller)(void *context);
    // Optional. Whether another process filters this line too, so that only a rule that
    // drops or remembers may act on it. It can be asked several times about one line.
    bool (*was_filtered)(void *context, struct text line);
    // Optional. Called just before a rule acts. False lets the line pass.
    bool (*confirm)(void *context);
    // Optional. Gets the verdict on every byte, a message at a time. `rule` may be NULL.
    void (*observe)(void *context, const struct rule *rule, enum verdict verdict,
                    struct text bytes);
    // Optional. Gets each notice of a `by` rule, before it is formatted and written.
    void (*observe_notice)(void *context, const struct rule *rule, struct text notice);
};

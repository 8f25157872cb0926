// An engine that works in memory: it records what is written, and its clock and caller are set
// by the test.
#pragma once

#include "engine/engine.h"
#include "loader/loader.h"

// Callers for tests to print as.
extern const struct caller FROM_VENDOR;   // libvendor.so.1
extern const struct caller FROM_OTHER;    // libother.so
extern const struct caller FROM_PROGRAM;  // app
extern const struct caller FROM_PYTHON;   // libpython3.11.so
extern const struct caller FROM_CALLBACK; // app, called by libvendor.so.1

struct recorder {
    struct engine engine; // points into this structure, which therefore must not move
    struct workspace workspace;
    struct linebuf linebuf;

    // What the callbacks answer.
    int64_t monotonic_ms;
    struct stamp stamp;
    const struct caller *caller;
    bool destinations_fail;
    const char *filtered_before; // a line that another process has filtered, or NULL
    size_t room;                 // how much more of the input the stream takes

    // What the engine did.
    struct buffer stream;
    struct buffer dropped; // sent to the `dropped` destination
    struct buffer routed;  // sent to any other
    struct buffer warnings;
    size_t dropped_messages;
    struct message last_message; // without its bytes

    // What the engine said that it did, in the input's own bytes.
    struct buffer observed[VERDICT_ROUTE + 1];
};

// Loads rules that are meant to be right, and aborts on an error.
struct ruleset *rules_from_request(struct load_request request);
// The program is named "app".
struct ruleset *rules_from_text(const char *text);

// Several recorders can share a ruleset, as threads do. It stays the caller's to free.
void recorder_start(struct recorder *recorder, struct ruleset *rules);
void recorder_free(struct recorder *recorder);

// Returns what engine_feed does.
size_t recorder_feed(struct recorder *recorder, struct text input);

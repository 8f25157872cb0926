// What every part of the engine works with: the state of one call, and the subject, which is the
// line being filtered.
#pragma once

#include "engine/linebuf.h"
#include "engine/workspace.h"
#include "match/line.h"

struct engine {
    struct ruleset *rules;
    struct workspace *workspace;
    struct linebuf *linebuf;
    const struct engine_callbacks *callbacks;
    void *context;
    // Release an unfinished line as soon as no rule could match it. Only for a lone writer.
    bool release_early;
    // Hold the unfinished rest of a released line as well. It still passes unfiltered.
    bool holds_rest;
    bool stopped; // set by the engine when a callback has ended the feed
};

struct subject {
    struct line line;
    struct text text; // what rules see, and what the latest match's groups point into
    const struct caller *caller;
    bool caller_known;
    bool caller_is_lasting; // its address will never stand for another caller
    enum level own_level;
    size_t rule_number;      // of the rule that decided: see decide.h
    bool is_declined;        // by the collector of that rule's layer
    bool is_exempt;          // no further rule is tried, and the line passes
    uint64_t remembered_by;  // the `remember` rules that had their turn in an earlier filtering
    uint64_t remembered_now; // and those that have had it since
};

// The subject, yet to be read, of a line that is held.
static inline struct subject subject_of_origin(struct line_origin origin) {
    return (struct subject){
        .caller = origin.caller, .caller_known = true, .own_level = origin.own_level};
}

static inline struct subject subject_of_unfinished(const struct linebuf *linebuf) {
    return subject_of_origin(linebuf_origin_at(linebuf, linebuf->finished));
}

// False if memory ran out, and the line cannot be filtered.
static inline bool subject_read(const struct engine *engine, struct subject *subject,
                                struct line line) {
    engine->workspace->paused =
        ruleset_is_paused(engine->rules) || engine->linebuf->is_out_of_scope;
    subject->line = line;
    subject->text = line_text(line, &engine->workspace->text);
    return !engine->workspace->text.failed;
}

// Sets subject->own_level.
void own_level_find(const struct engine *engine, struct subject *subject);
// Makes the subject, whose level has been found, the line before the thread's next.
void own_level_advance(const struct engine *engine, struct subject *subject);
// Call it when a line begins that will end in a later output call.
void own_level_begin_line(const struct engine *engine);

// subject_read for a line that is new, which also finds its level if any rule needs that.
static inline bool subject_begin(const struct engine *engine, struct subject *subject,
                                 struct line line) {
    regex_begin_line(&engine->workspace->regex);
    const bool is_read = subject_read(engine, subject, line);
    if (is_read && engine->rules->needs_level) {
        own_level_find(engine, subject);
    }
    return is_read;
}

// Whether the rule only counts its lines. A pause that comes or goes while a line is filtered does
// not change the answer before the next subject_read, so no two steps disagree about a line's
// verdict.
static inline bool rule_is_shown(const struct engine *engine, const struct rule *rule) {
    return rule->shown || engine->workspace->paused;
}

// Finding the caller is costly, so it is put off until something depends on it.
static inline const struct caller *subject_caller(const struct engine *engine,
                                                  struct subject *subject) {
    if (!subject->caller_known && engine->callbacks->caller != NULL) {
        subject->caller = engine->callbacks->caller(engine->context);
    }
    subject->caller_known = true;
    return subject->caller;
}

static inline const char *subject_library(const struct engine *engine, struct subject *subject) {
    const struct caller *caller = subject_caller(engine, subject);
    return caller != NULL && caller->count > 0 ? caller->objects[0] : "";
}

// Notes for `after` which rule took the stream's latest line. NULL means that none did.
static inline void note_previous_rule(const struct ruleset *rules, enum stream stream,
                                      const struct rule *rule) {
    for (size_t i = 0; rules->needs_previous && i < rules->layer_count; i++) {
        struct ruleset *layer = rules->layers[i];
        atomic_store_explicit(&layer->previous[stream],
                              rule != NULL && rule->set == layer ? rule : NULL,
                              memory_order_relaxed);
    }
}

// Every byte's verdict is reported here.
static inline void engine_observe(const struct engine *engine, const struct rule *rule,
                                  enum verdict verdict, struct text bytes) {
    const bool took_it = verdict != VERDICT_PASS && verdict != VERDICT_SHOW;
    note_previous_rule(engine->rules, engine->linebuf->stream, took_it ? rule : NULL);
    if (engine->callbacks->observe != NULL) {
        engine->callbacks->observe(engine->context, rule, verdict, bytes);
    }
}

static inline void engine_emit(struct engine *engine, struct text text) {
    if (text.length > 0 && !engine->callbacks->emit(engine->context, text)) {
        engine->stopped = true;
    }
}

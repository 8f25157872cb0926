// The line that is being filtered. Internal to the engine.
#pragma once

#include "engine/context.h"
#include "match/line.h"

struct subject {
    struct line line;
    struct text text; // what rules see, and what the latest match's groups point into
    const struct caller *caller;
    bool caller_known;
    uint64_t remembered_by;  // the `remember` rules that had their turn in an earlier filtering
    uint64_t remembered_now; // and those that have had it since
};

// False if memory ran out, and the line cannot be filtered.
static inline bool subject_read(const struct engine *engine, struct subject *subject,
                                struct line line) {
    engine->workspace->paused = ruleset_is_paused(engine->rules);
    subject->line = line;
    subject->text = line_text(line, &engine->workspace->text);
    return !engine->workspace->text.failed;
}

// Whether the rule only counts its lines. A pause that comes or goes while a line is filtered does
// not change the answer before the next subject_read, so no two steps disagree about a line's fate.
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

// Every byte's fate is told here.
static inline void engine_observe(const struct engine *engine, const struct rule *rule,
                                  enum verdict verdict, struct text bytes) {
    if (engine->rules->needs_previous) {
        const bool took_it = verdict != VERDICT_PASS && verdict != VERDICT_SHOW;
        atomic_store_explicit(&engine->rules->previous[engine->linebuf->stream],
                              took_it ? rule : NULL, memory_order_relaxed);
    }
    if (engine->callbacks->observe != NULL) {
        engine->callbacks->observe(engine->context, rule, verdict, bytes);
    }
}

static inline void engine_emit(struct engine *engine, struct text text) {
    if (text.length > 0 && !engine->callbacks->emit(engine->context, text)) {
        engine->stopped = true;
    }
}

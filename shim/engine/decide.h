// Which rule applies to a line. Internal to the engine.
#pragma once

#include "engine/subject.h"

// The first deciding rule from `first_rule` on, with its groups as the latest match. NULL if the
// line passes. `remember` rules do their work on the way.
struct rule *decide(const struct engine *engine, struct subject *subject, size_t first_rule);
// The same, when the line has been searched already.
struct rule *decide_among(const struct engine *engine, struct subject *subject,
                          struct candidates *candidates, size_t first_rule);

// Passes the whole lines from `at` on that no rule could match, at far less cost than filtering
// each, and returns their end. `at` is the start of a line. `skim` starts as zeros for each input,
// and lasts as long as `at` moves forward in it. The line buffer must hold nothing.
size_t decide_skip(const struct engine *engine, struct text input, size_t at, struct skim *skim);

// Matches one of the rule's regexes. If it gives up, this warns, once for each rule.
enum regex_result decide_match(const struct engine *engine, struct rule *rule, struct regex *regex,
                               struct text text);

// Whether any rule could apply to a line that begins with these bytes.
bool decide_could_apply(const struct engine *engine, struct text start);

// Whether a line that begins with these bytes could need to know its caller.
bool engine_wants_caller(const struct engine *engine, struct text start);

static inline size_t rule_index(const struct engine *engine, const struct rule *rule) {
    return (size_t)(rule - engine->rules->rules);
}

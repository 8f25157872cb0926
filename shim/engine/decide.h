// Which rule applies to a line. Internal to the engine.
#pragma once

#include "engine/subject.h"

// Rules are numbered through all the layers, this many to each.
enum {
    RULE_NUMBERS_PER_LAYER = 1 << 16
};

// The first rule from number `first_rule` on that decides the line, with its groups as the latest
// match and its number in the subject. NULL if the line passes. `remember` rules do their work on
// the way.
struct rule *decide(const struct engine *engine, struct subject *subject, size_t first_rule);
// The same within one layer, in which the line has been searched already.
struct rule *decide_among(const struct engine *engine, struct subject *subject, size_t layer,
                          struct candidates *candidates, size_t first_rule);

// Whether the rule's `library`, `via` and `except_library` hold. The caller may be NULL.
bool decide_by_caller(const struct rule *rule, const struct caller *caller);

// Passes the whole lines from `at` on that no rule could match, at far less cost than filtering
// each, and returns their end. `at` is the start of a line. `skim` starts as zeros for each input,
// and lasts as long as `at` moves forward in it. The line buffer must hold nothing.
size_t decide_skip(const struct engine *engine, struct text input, size_t at, struct skim *skim);

// Matches one of the rule's regexes. If it gives up or memory runs out, this warns once, and the
// result is REGEX_GAVE_UP.
enum regex_result decide_match(const struct engine *engine, struct rule *rule, struct regex *regex,
                               struct text text);

// Whether any rule could apply to a line that begins with these bytes.
bool decide_could_apply(const struct engine *engine, struct text start);

// Whether a line that begins with these bytes could need to know its caller.
bool engine_wants_caller(const struct engine *engine, struct text start);

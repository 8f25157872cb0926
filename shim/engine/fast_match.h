// A first look at some finished lines, which needs no engine and gives no verdict. For most lines
// it is the only one.
#pragma once

#include "engine/subject.h"

enum outlook {
    OUTLOOK_PASSES = 1, // no rule could match any of the lines
    OUTLOOK_MAY_DROP,   // it is one line, and every rule that could match it does no more than drop
    OUTLOOK_NEEDS_JUDGE, // see engine.h
};

struct glance {
    struct candidates candidates;
    struct line line; // only with OUTLOOK_MAY_DROP
};

// `lines` ends in '\n'.
enum outlook glance_at(struct ruleset *rules, enum stream stream, struct text lines,
                       struct regex_scratch *scratch, struct glance *glance);

// One of these must follow, for OUTLOOK_PASSES and OUTLOOK_MAY_DROP.
void glance_let_pass(struct ruleset *rules, enum stream stream);
bool glance_drops(struct engine *engine, struct glance *glance);

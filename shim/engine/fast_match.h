// A first look at some finished lines, which needs no engine and gives no verdict. For most lines
// it is the only one.
#pragma once

#include "engine/subject.h"

enum fast_result {
    FAST_MATCH_PASSES = 1,   // no rule could match any of the lines
    FAST_MATCH_MAY_DROP,     // it is one line, and every rule that could match it does no more than
                             // drop
    FAST_MATCH_NEEDS_ENGINE, // see engine.h
};

struct fast_match {
    struct candidates candidates;
    struct line line; // only with FAST_MATCH_MAY_DROP
};

// `lines` ends in '\n'.
enum fast_result fast_match_lines(struct ruleset *rules, enum stream stream, struct text lines,
                                  struct regex_scratch *scratch, struct fast_match *fast_match);

// One of these must follow, for FAST_MATCH_PASSES and FAST_MATCH_MAY_DROP.
void fast_match_let_pass(struct ruleset *rules, enum stream stream);
bool fast_match_drops(struct engine *engine, struct fast_match *fast_match);

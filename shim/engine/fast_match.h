// A quick test of finished lines that needs no engine. Most lines pass on its result alone.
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

// What the rules make of a caller, whatever it prints. An entry of a set's `known_callers` is the
// caller's address, with these in its lowest bits.
enum {
    CALLER_IGNORED_ON_STDOUT = 1 << STREAM_STDOUT,
    CALLER_IGNORED_ON_STDERR = 1 << STREAM_STDERR,
    CALLER_NEEDS_STACK = 4,
    CALLER_FACTS = 7
};

uintptr_t fast_match_examine_caller(const struct ruleset *rules, const struct caller *caller);

// The caller must stay valid for good.
static inline uintptr_t fast_match_caller_facts(struct ruleset *rules,
                                                const struct caller *caller) {
    const uintptr_t address = (uintptr_t)caller;
    _Atomic uintptr_t *known =
        &rules->known_callers[(address >> 4 ^ address >> 9) % CACHED_CALLERS];
    uintptr_t entry = atomic_load_explicit(known, memory_order_relaxed);
    if ((entry ^ address) > CALLER_FACTS) {
        entry = address | fast_match_examine_caller(rules, caller);
        atomic_store_explicit(known, entry, memory_order_relaxed);
    }
    return entry;
}

// `printer` is a caller that names only the innermost object. False if it gives the same verdicts
// as the real caller would, so that the stack need not be walked.
static inline bool ruleset_needs_stack(struct ruleset *rules, const struct caller *printer) {
    return (fast_match_caller_facts(rules, printer) & CALLER_NEEDS_STACK) != 0;
}

// True if no rule applies to any line that this caller begins. Such lines pass with no further
// call.
static inline bool fast_match_ignores(struct ruleset *rules, struct workspace *workspace,
                                      enum stream stream, const struct caller *caller) {
    if (caller == NULL || (fast_match_caller_facts(rules, caller) & 1U << stream) == 0) {
        return false;
    }
    workspace->previous[stream].level = LEVEL_NONE;
    return true;
}

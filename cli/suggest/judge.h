// Runs lines past a set of rules, and tells what would become of each. Nothing is written or sent.
#pragma once

#include "cli/filter/offline.h"
#include "cli/suggest/origin.h"

struct ruling {
    const struct origin *origin;
    struct text line;        // or the part of one that a `split` rule has cut out
    bool ends_line;          // false for such a part
    const struct rule *rule; // NULL if it is left to later rules
    enum verdict verdict;
};

typedef void ruling_handler(void *context, const struct ruling *ruling);

struct judge {
    struct offline offline; // first, as the engine's context stands for both
    struct engine_callbacks callbacks;
    const struct origin *origin;
    struct buffer input;
    ruling_handler *handle;
    void *context;
};

// `rules` may be NULL. The judge must stay where it is from here on.
void judge_begin(struct judge *judge, struct ruleset *rules, enum stream stream,
                 ruling_handler *handle, void *context);

// The lines are joined by '\n'. Rulings come in their order, and for an open block later.
void judge_lines(struct judge *judge, const struct origin *origin, struct text lines);
void judge_finish(struct judge *judge);
void judge_free(struct judge *judge);

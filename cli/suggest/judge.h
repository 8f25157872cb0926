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

struct filter_run {
    struct offline offline; // first, as the engine's context stands for both
    struct engine_callbacks callbacks;
    const struct origin *origin;
    struct buffer input;
    ruling_handler *handle;
    void *context;
};

// `rules` may be NULL. The filter must stay where it is from here on.
void filter_run_begin(struct filter_run *filter_run, struct ruleset *rules, enum stream stream,
                      ruling_handler *handle, void *context);

// The lines are joined by '\n'. Rulings come in their order, and for an open block later.
void filter_run_lines(struct filter_run *filter_run, const struct origin *origin,
                      struct text lines);
void filter_run_finish(struct filter_run *filter_run);
void filter_run_free(struct filter_run *filter_run);

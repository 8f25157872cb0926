// Runs lines past a set of rules, and tells what would become of each. Nothing is written or sent.
#pragma once

#include "cli/filter/offline.h"
#include "cli/suggest/origin.h"

struct decision {
    const struct origin *origin;
    struct text line;        // or the part of one that a `split` rule has cut out
    bool ends_line;          // false for such a part
    const struct rule *rule; // NULL if no rule took it
    enum verdict verdict;
};

typedef void decision_handler(void *context, const struct decision *decision);

struct dry_run {
    struct offline offline; // first, as the engine's context stands for both
    struct engine_callbacks callbacks;
    const struct origin *origin;
    struct buffer input;
    decision_handler *handle;
    void *context;
};

// The dry run must stay where it is from here on.
void dry_run_begin(struct dry_run *dry_run, struct ruleset *rules, enum stream stream,
                   decision_handler *handle, void *context);

// The lines are joined by '\n'. Decisions come in their order, and for an open block later.
void dry_run_lines(struct dry_run *dry_run, const struct origin *origin, struct text lines);
void dry_run_finish(struct dry_run *dry_run);
void dry_run_free(struct dry_run *dry_run);

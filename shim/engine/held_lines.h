// Filters the lines that a line buffer holds: those that came in pieces, blocks, and split lines.
// Internal to the engine.
#pragma once

#include "engine/subject.h"

// Where the filtering of the first held line picks up.
struct resumption {
    size_t first_rule;
    uint64_t remembered_by;
};

// Takes the unfinished line as finished, and filters as far as it can.
void held_lines_finish(struct engine *engine, struct resumption resumption);

// Cuts an open block short, and filters the lines that it held.
void held_lines_cut_block(struct engine *engine);

// Routes what rules already route of the unfinished line, and writes the rest of it. No block may
// be open.
void held_lines_release_unfinished(struct engine *engine);

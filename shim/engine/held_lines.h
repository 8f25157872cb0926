// Filters the lines that a line buffer holds: those that came in pieces, blocks, and split lines.
// Only engine_cut_block is for use outside the engine.
#pragma once

#include "engine/subject.h"

// Where the filtering of the first held line picks up.
struct resumption {
    size_t first_rule;
    uint64_t remembered_by;
};

// Takes the unfinished line as finished, and filters as far as it can.
void held_lines_finish(struct engine *engine);
// The same for a line that has its origin, and that the earlier rules have seen.
void held_lines_resume(struct engine *engine, struct resumption resumption);

// Cuts an open block short, and filters the lines that it held. The unfinished line stays held.
void engine_cut_block(struct engine *engine);

// The rule that would decide the unfinished line if it were released now, or NULL. No block may be
// open.
const struct rule *held_lines_rule_for_unfinished(const struct engine *engine);

// Acts on the unfinished line if its rule routes it or needs no text, and otherwise writes it. A
// prompt is never dropped. No block may be open.
void held_lines_release_unfinished(struct engine *engine, bool is_prompt);

// Where a block ends, and whether its conditions hold. Internal to the engine.
#pragma once

#include "engine/subject.h"

enum {
    BLOCK_MAX_BYTES = 16 * 1024 * 1024,
    BLOCK_MAX_DEPTH = 64
};

enum block_state {
    BLOCK_OPEN,
    BLOCK_COMPLETE,
    BLOCK_FAILED,
};

// These work on the line buffer's block, which starts at linebuf->start.
enum block_state block_begin(const struct engine *engine, struct rule *rule,
                             const struct subject *first);
// The line becomes part of the block, unless it ends the block from outside.
enum block_state block_offer(const struct engine *engine, struct line line);
enum block_state block_cut_short(const struct engine *engine);

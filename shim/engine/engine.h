// Bytes in, verdicts out. The engine does no I/O: it asks its host for the time and the caller,
// and hands it what is to be written.
#pragma once

#include "engine/act.h"
#include "engine/decide.h"

// A block that gets no line for this long must be cut short, by engine_cut_block.
enum {
    BLOCK_IDLE_MS = 1000
};

// Judges the lines that `input` finishes, and holds the rest. Returns how much of the input is
// dealt with: all of it, unless the host ended the feed.
size_t engine_feed(struct engine *engine, struct text input);

// The end of the stream: the unfinished line is judged as a line, and an open block cut short.
void engine_finish(struct engine *engine);

// Cuts an open block short, then routes the unfinished line if a rule already says so, and
// otherwise lets it and the rest of its line pass.
void engine_release(struct engine *engine);

// Cuts an open block short. The unfinished line stays held.
void engine_cut_block(struct engine *engine);

// What every part of the engine works with during one call.
#pragma once

#include "engine/linebuf.h"
#include "engine/workspace.h"

struct engine {
    struct ruleset *rules;
    struct workspace *workspace;
    struct linebuf *linebuf;
    const struct engine_callbacks *callbacks;
    void *context;
    // Release an unfinished line as soon as no rule could match it. Only for a lone writer.
    bool release_early;
    // Hold the unfinished rest of a released line as well. It still passes unfiltered.
    bool holds_rest;
    bool stopped; // set by the engine when a callback has ended the feed
};

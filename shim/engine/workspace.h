// The memory that judging needs.
#pragma once

#include "engine/rules.h"

// One thread's memory, shared by its lanes. All zeros is a fresh one.
struct workspace {
    struct regex_scratch regex;
    struct buffer text;       // the line being judged, without escapes
    struct buffer other_text; // a further line of its block
    struct buffer output;
    struct remembered *remembered; // the thread's own latest values
    size_t remembered_count;
};

// Makes it ready for another thread, and keeps what is costly to set up.
void workspace_recycle(struct workspace *workspace);
void workspace_free(struct workspace *workspace);

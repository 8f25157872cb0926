// All that is learnt from a log: what the user's rules and the presets take, and a template table
// of the rest.
#pragma once

#include "cli/suggest/dry_run.h"
#include "cli/suggest/messages.h"

struct preset_use {
    bool applies;
    uint64_t lines;
};

struct analysis {
    struct ruleset *given;   // by the options, or NULL
    struct ruleset *presets; // all that drop a library's noise
    uint64_t lines;
    uint64_t given_lines;           // that `given` has decided
    struct preset_use *preset_uses; // in the order of builtin_presets
    struct template_table template_table;
};

// The way of one stream's lines through the analysis.
struct stream_analysis {
    struct analysis *analysis;
    struct dry_run given;
    struct dry_run presets;
    struct messages messages;
};

// The analysis must be all zeros. It owns `given`, which may be NULL.
void analysis_begin(struct analysis *analysis, struct ruleset *given, bool mixes_errors);
void analysis_free(struct analysis *analysis);

struct stream_analysis *analysis_open_stream(struct analysis *analysis, enum stream stream);
void analysis_add(struct stream_analysis *stream_analysis, const struct origin *origin,
                  struct text line);
void analysis_close_stream(struct stream_analysis *stream_analysis);

// Passes each line through the rules that the user gave, then through the presets, and counts what
// both leave in a template table.
#pragma once

#include "cli/options.h"
#include "cli/suggest/dry_run.h"
#include "cli/suggest/messages.h"

struct stream_analysis {
    struct analysis *analysis;
    struct dry_run given;
    struct dry_run presets;
    struct messages messages;
};

struct analysis {
    const struct options *options;
    struct ruleset *given;   // may be NULL
    struct ruleset *presets; // may be NULL
    uint64_t lines;
    uint64_t given_lines;  // that `given` took
    uint64_t preset_lines; // that `presets` dropped
    bool *preset_applies;  // in the order of builtin_presets
    struct template_table table;
    struct stream_analysis streams[STREAM_COUNT];
};

// The analysis takes over both rulesets.
struct analysis *analysis_create(const struct options *options, struct ruleset *given,
                                 struct ruleset *presets);
void analysis_free(struct analysis *analysis);

void analysis_add(struct analysis *analysis, enum stream stream, const struct origin *origin,
                  struct text line);
void analysis_end_stream(struct analysis *analysis, enum stream stream);

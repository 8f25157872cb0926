// Cuts output into lines, passes each through the rules that the user gave and then through the
// presets, and counts what both leave in a template table.
#pragma once

#include "cli/filter/pump.h"
#include "cli/options.h"
#include "cli/suggest/dry_run.h"
#include "cli/suggest/messages.h"
#include "cli/suggest/recording.h"

struct stream_analysis {
    struct analysis *analysis;
    enum stream stream;
    bool has_started;
    bool follows_return;      // the latest byte was '\r'
    struct buffer unfinished; // at most LINE_LIMIT bytes of it
    struct buffer scratch;
    struct dry_run given;
    struct dry_run presets;
    struct messages messages;
};

struct preset_use {
    bool applies;
    uint64_t lines; // that it dropped
};

struct analysis {
    const struct options *options;
    struct ruleset *given;
    struct ruleset *presets;
    struct recording *recording; // NULL for a saved log
    bool has_refused;            // it has reported input that is not text
    uint64_t lines;
    uint64_t given_lines;  // that `given` took
    uint64_t preset_lines; // that `presets` dropped
    struct template_table table;
    struct stream_analysis streams[STREAM_COUNT];
    struct preset_use preset_uses[]; // in the order of builtin_presets
};

// Returns NULL after reporting an error in the options' rules.
struct analysis *analysis_create(const struct options *options);
void analysis_free(struct analysis *analysis);

// Its context is one of an analysis's `streams`. It shows progress on a terminal.
extern const struct consumer ANALYSIS_CONSUMER;

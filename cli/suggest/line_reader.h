// Cuts a stream into lines for the analysis, and shows progress on a terminal.
#pragma once

#include "cli/filter/pump.h"
#include "cli/suggest/analysis.h"
#include "cli/suggest/recording.h"

// Start with only the first three set.
struct line_reader {
    struct analysis *analysis;
    enum stream stream;
    struct recording *recording; // NULL for a saved log

    bool has_started;
    bool has_refused;         // it has reported input that is not text
    bool follows_return;      // the latest byte was '\r'
    struct buffer unfinished; // at most LINE_LIMIT bytes of it
    struct buffer scratch;
};

// Its context is a line_reader.
extern const struct consumer LINE_READER_CONSUMER;

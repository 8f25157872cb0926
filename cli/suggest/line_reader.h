// Cuts a stream into lines for the analysis, and shows progress on a terminal.
#pragma once

#include "cli/filter/pump.h"
#include "cli/suggest/analysis.h"
#include "cli/suggest/recording.h"

// Start one with only the first three set.
struct line_reader {
    struct analysis *analysis;
    enum stream stream;
    struct recording *recording; // NULL for a saved log

    struct stream_analysis *stream_analysis; // NULL until the first bytes
    bool refused;                            // it has reported input that is not text
    bool follows_return;                     // the latest byte was '\r'
    struct buffer unfinished;                // only its start
    struct buffer scratch;
};

// Its context is an line_reader.
extern const struct consumer LINE_READER_CONSUMER;

// Cuts a stream into lines for the study, and shows progress on a terminal.
#pragma once

#include "cli/filter/pump.h"
#include "cli/suggest/records.h"
#include "cli/suggest/study.h"

// Start one with only the first three set.
struct intake {
    struct study *study;
    enum stream stream;
    struct records *records; // NULL for a saved log

    struct study_linebuf *linebuf; // NULL until the first bytes
    bool refused;                  // it has reported input that is not text
    bool follows_return;           // the latest byte was '\r'
    struct buffer unfinished;      // only its start
    struct buffer scratch;
};

// Its context is an intake.
extern const struct consumer INTAKE_CONSUMER;

// Comparing a run under the shim with its baseline: the same run without the shim.
#pragma once

#include "tests/support/process.h"

// No start of a line rules this one out, so the shim has to hold every unfinished line.
#define DROP_NOISE_ANYWHERE "rules = ({ contains = \"NOISE\"; action = \"drop\"; });"
#define DROP_NOISE_AT_START "rules = ({ match = \"^NOISE\"; action = \"drop\"; });"

// Outlasts the timeout of every command, so that the timer releases nothing. Only for tests that
// must tell the timer from a barrier, or whose noise comes in flushed pieces that load could part.
#define LONG_HOLD "hold_ms = 600000;"

// What a command gave, with the file `notes` in which a host records what its calls returned.
typedef struct {
    Result result;
    Bytes notes;
} Observation;

Observation observe(Command command);

// A failure shows the command.
void assert_same_observation(Command command, Observation actual, Observation expected);

// Runs the command both ways, and returns the run under the shim. Its status, notes and output must
// be those of the baseline, less the lines that hold NOISE. There must be such a line, which proves
// that the shim was at work. The default rules are DROP_NOISE_ANYWHERE.
Observation assert_only_noise_is_lost(Command command);

// The strings of one list and then those of another.
const char *const *joined(const char *const *first, const char *const *second);

// "PREFIX 0\n", "PREFIX 1\n" and so on.
Bytes numbered_lines(const char *prefix, size_t count);

// The lines that hold the prefix are exactly those numbered lines.
void assert_numbered_lines(Bytes output, const char *prefix, size_t count);

// The number after "NAME " in a host's notes.
long noted_number(Bytes notes, const char *name);

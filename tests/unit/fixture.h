// One set of rules and one recorder at a time, which keeps tests short.
#pragma once

#include "recorder.h"

// Each of these ends the fixture before it. `rules` is what stands inside `rules = ( ... );`.
struct recorder *fixture_start(const char *rules);
struct recorder *fixture_start_with(const char *settings, const char *rules,
                                    struct load_request variables);
// A cmocka teardown.
int fixture_end(void **state);

void fixture_print(const char *input);
// Prints the input as one output call of this caller.
void fixture_print_as(const struct caller *caller, const char *input);
// Prints the input, and ends the stream.
void fixture_print_last(const char *input);
const struct buffer *fixture_summary(void);

// Under these rules this input leaves just this on the stream, both whole and byte by byte.
void assert_filtered(const char *rules, const char *input, const char *expected);
void assert_bytes_filtered(const char *rules, struct text input, struct text expected);

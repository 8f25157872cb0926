// One set of rules and one recorder at a time, for tests that read as a short story.
#pragma once

#include "recorder.h"

// Each of these ends the scene before it. `rules` is what stands inside `rules = ( ... );`.
struct recorder *scene_start(const char *rules);
struct recorder *scene_start_with(const char *settings, const char *rules,
                                  struct load_request variables);
// A cmocka teardown.
int scene_end(void **state);

void scene_print(const char *input);
// Prints the input as one output call of this caller.
void scene_print_as(const struct caller *caller, const char *input);
// Prints the input, and ends the stream.
void scene_print_last(const char *input);
const struct buffer *scene_summary(void);

// Under these rules this input leaves just this on the stream, both whole and byte by byte.
void assert_filtered(const char *rules, const char *input, const char *expected);
void assert_bytes_filtered(const char *rules, struct text input, struct text expected);

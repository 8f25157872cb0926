// Runs one log through the engine in different ways, and checks what must hold for any rules.
#pragma once

#include "recorder.h"

struct delivery {
    size_t longest_call; // calls have random lengths up to this; 0 for the log in one call
    bool release_early;
    bool short_writes; // the stream often takes only part, and the rest is offered again
    uint64_t seed;
};

struct playback {
    struct recorder recorder;
    struct delivery delivery;
    struct buffer summary;
};

// After a short write, the line before one that is offered again is the last that had passed. That
// can change the verdict of rules that look back.
static inline bool playback_allows_short_writes(const struct ruleset *rules) {
    return !rules->needs_previous && !rules->needs_level;
}

// Starts the rules' counts and remembered values afresh.
void playback_run(struct playback *playback, struct ruleset *rules, struct text log,
                  struct delivery delivery);
void playback_free(struct playback *playback);

// These return what is wrong, or NULL.
const char *playback_difference(const struct playback *one, const struct playback *other);
// For the latest playback with its rules, which must set `dropped`, and one without short writes.
const char *playback_imbalance(const struct playback *playback, struct text log);

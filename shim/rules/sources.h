// Where this process's rules come from.
#pragma once

#include "service/rule_source.h"

// Puts the first rules in force. False if the shim is to do nothing in this process.
bool sources_start(void);

// Puts a copy of `text` ahead of the environment's rules, or with NULL takes it away. After an
// error nothing changes, and `why` gets a line. Not for signal handlers.
bool sources_set_text(const char *text, struct buffer *why);

// The rules of `text` alone, for a layer. NULL after an error, and `why` gets a line. Not for
// signal handlers.
struct ruleset *sources_load_layer(const char *text, struct buffer *why);

// It changes only after the rules have, so that every thread waits for them.
extern _Atomic uint64_t sources_control_in_force;
void sources_catch_up(void);

// Called at the start of every output call on a watched file, inside the shim and with none of its
// locks held, on any stack and possibly in a signal handler. It may replace the current rules.
static inline void sources_poll(void) {
    if (__builtin_expect(rule_source_control() != sources_control_in_force, 0)) {
        sources_catch_up();
    }
}

void sources_after_fork(void);

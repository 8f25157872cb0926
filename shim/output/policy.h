// When held text is due. The shim and the relay both go by this.
#pragma once

#include <stdbool.h>

enum ending {
    KEEP_WAITING,
    CUT_BLOCK, // end an open block; the unfinished line stays
    RELEASE,   // also let the unfinished line out, and then the rest of it
    SHOW,      // the same for a prompt, which no rule may drop
    FINISH,    // filter the unfinished line as a line
};

// Times are sums of ticks, so that a process which was stopped or throttled does not seem quiet.
struct waiting {
    bool has_line; // an unfinished one
    bool has_block;
    bool may_be_prompt; // its own writer flushed the line
    int line_ms;        // since the line began
    int idle_ms;        // since its writer last added anything
    int quiet_ms;       // since anyone printed
};

// How often to look at held text.
int policy_tick_ms(int hold_ms);

// Adds the time since the last look to `time_ms`. A tick that came late counts as an ordinary one.
void policy_add_tick(int *time_ms, int elapsed_ms, int hold_ms);

enum ending policy_due(const struct waiting *text, int hold_ms);

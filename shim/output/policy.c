#include "output/policy.h"

#include <limits.h>

enum {
    TICKS_PER_HOLD = 5,
    LONGEST_TICK_MS = 20,
    // While printing goes on, a thread in mid-line has more likely lost the processor than printed
    // a prompt. But dots that never end must appear too.
    BUSY_HOLD_MS = 950,
    // A block that gets no line for this long has lost its end. The first tick may be a short one.
    BLOCK_IDLE_MS = 1000 + LONGEST_TICK_MS,
};

int policy_tick_ms(int hold_ms) {
    const int tick_ms = hold_ms / TICKS_PER_HOLD;
    if (tick_ms < 1) {
        return 1;
    }
    return tick_ms < LONGEST_TICK_MS ? tick_ms : LONGEST_TICK_MS;
}

void policy_add_tick(int *time_ms, int elapsed_ms, int hold_ms) {
    const int max_ms = policy_tick_ms(hold_ms) + 1;
    if (*time_ms < INT_MAX - max_ms) {
        *time_ms += elapsed_ms < max_ms ? elapsed_ms : max_ms;
    }
}

static bool line_is_due(const struct waiting *text, int hold_ms) {
    // The writer's own idleness rules out text that came after the quiet was measured.
    const bool is_quiet = text->quiet_ms >= hold_ms && text->idle_ms >= hold_ms;
    const int longest_ms = hold_ms > BUSY_HOLD_MS ? hold_ms : BUSY_HOLD_MS;
    return (text->may_be_prompt && is_quiet) || text->line_ms >= longest_ms;
}

enum ending policy_due(const struct waiting *text, int hold_ms) {
    if (hold_ms == 0 || (text->has_line && line_is_due(text, hold_ms))) {
        return RELEASE;
    }
    return text->has_block && text->idle_ms > BLOCK_IDLE_MS ? CUT_BLOCK : KEEP_WAITING;
}

// Makes a call ready to filter: gives it the rules, and serves the engine, the queue and the
// destinations with the time, the caller and a place to write.
#pragma once

#include "output/guard.h"

extern const struct sinks_callbacks FILTERING_SINKS;

// For the application's own text. False if it must pass: the descriptor is not watched, or memory
// ran out.
bool filtering_begin(struct call *call, int fd);

// The same, for a thread that is known to have the current rules.
void filtering_begin_with_same_rules(struct call *call, struct thread *thread, struct watch watch,
                                     int fd);

// For text that is held already. A thread that has not printed works with `guest`, which starts as
// all zeros, and is left to filtering_dismiss_guest.
bool filtering_begin_for_held(struct call *call, enum write_mode write_mode, struct thread *guest);
void filtering_dismiss_guest(struct thread *guest);

// Text that was printed earlier has nothing to do with the present stack. NULL is an unknown
// caller.
static inline void filtering_set_caller(struct call *call, const struct caller *caller) {
    call->caller = caller;
    call->knows_caller = true;
}

static inline void filtering_use_own_caller(struct call *call) {
    call->knows_caller = false;
}

// Checks that the descriptor is still the file it was. Some applications close it by a raw system
// call.
bool filtering_confirm_file(struct call *call);
// The same, but in a flood of calls only some are checked.
bool filtering_spot_check_file(struct call *call);

// A fast path does what the general code would, in fewer steps. The checked build can switch all of
// them off, so that the tests hold both to the same results.
#pragma once

#include "base/environment.h"

static inline bool fast_paths_are_on(void) {
#ifdef QUIET_CHECKED
    return environment_get("QUIET_NO_FAST_PATHS") == NULL;
#else
    return true;
#endif
}

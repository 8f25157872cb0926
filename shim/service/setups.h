// The different setups of a service's running members, from which `quiet reload` learns what files
// to read. Members attach a tiny segment for theirs, its witness, which the kernel frees when the
// last has gone. So a rule file that nobody uses any more can never stand in a reload's way.
#pragma once

#include "service/control.h"
#include "service/segment.h"

// Lists this process's setup, and gives its bit, or 0 if there is no room for it. It needs the
// lock. False with errno.
bool setups_enter(struct control *control, struct text setup, uint64_t *bit);

// `index` goes up to MAX_SETUPS, which stands for all that found no room. False if no running
// process has that setup.
bool setups_find_witness(const struct control *control, uid_t user, size_t index,
                         struct segment *witness);

// It lies in the shared memory, so copy it before checking it.
struct text setups_text(const struct control *control, size_t index);

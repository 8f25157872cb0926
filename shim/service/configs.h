// The different configs of a service's running members, from which `quiet reload` learns what files
// to read. Members attach a tiny segment for theirs, its refcount, which the kernel frees when the
// last has gone. So a rule file that nobody uses any more can never stand in a reload's way.
#pragma once

#include "service/control.h"
#include "service/segment.h"

// Lists this process's config, and gives its bit, or 0 if there is no room for it. It needs the
// lock. False with errno.
bool configs_enter(struct control *control, struct text config, uint64_t *bit);

// `index` goes up to MAX_CONFIGS, which stands for all that found no room. False if no running
// process has that config.
bool configs_find_refcount(const struct control *control, uid_t user, size_t index,
                           struct segment *refcount);

// It lies in the shared memory, so copy it before checking it.
struct text configs_text(const struct control *control, size_t index);

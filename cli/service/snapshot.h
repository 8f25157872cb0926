// The rule files of one shard's running processes, as they are now: read once, and checked under
// each of the configs that use them.
#pragma once

#include "service/shard.h"

struct snapshot {
    struct buffer files; // a list, as packing.h has them
    uint64_t configs;    // a bit for each config that has its rules here
    struct ruleset *rules[MAX_CONFIGS];
};

// False after reporting an error. Files are read as the shard's user, who could name any path,
// unless they are in `known`, which may be NULL. Call snapshot_free either way.
bool snapshot_read(struct snapshot *snapshot, const struct shard *shard,
                   const struct snapshot *known);
void snapshot_free(struct snapshot *snapshot);

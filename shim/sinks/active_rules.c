#include "sinks/active_rules.h"

#include "base/memory.h"

struct rules_in_use *rules_in_use_create(struct ruleset *rules, const struct sinks_host *host) {
    struct rules_in_use *used = memory_allocate(sizeof *used);
    struct sinks *sinks = used != NULL ? sinks_create(rules, host) : NULL;
    if (sinks == NULL) {
        memory_free(used);
        ruleset_free(rules);
        return NULL;
    }
    *used = (struct rules_in_use){rules, sinks, 1};
    return used;
}

struct rules_in_use *rules_in_use_share(struct rules_in_use *used) {
    used->users++;
    return used;
}

void rules_in_use_give(struct rules_in_use *used) {
    if (used != NULL && --used->users == 0) {
        sinks_free(used->sinks);
        ruleset_free(used->rules);
        memory_free(used);
    }
}

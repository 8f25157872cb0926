#include "sinks/active_rules.h"

#include "base/memory.h"

struct active_rules *active_rules_create(struct ruleset *rules,
                                         const struct sinks_callbacks *callbacks) {
    struct active_rules *used = memory_allocate(sizeof *used);
    struct sinks *sinks = used != NULL ? sinks_create(rules, callbacks) : NULL;
    if (sinks == NULL) {
        memory_free(used);
        ruleset_free(rules);
        return NULL;
    }
    *used = (struct active_rules){rules, sinks, 1};
    return used;
}

struct active_rules *active_rules_ref(struct active_rules *used) {
    used->users++;
    return used;
}

void active_rules_unref(struct active_rules *used) {
    if (used != NULL && --used->users == 0) {
        sinks_free(used->sinks);
        ruleset_free(used->rules);
        memory_free(used);
    }
}

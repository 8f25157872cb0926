#include "sinks/active_rules.h"

#include "base/memory.h"
#include "engine/layers.h"

static struct active_rules *create(struct ruleset *rules, const struct sinks_callbacks *callbacks,
                                   size_t part_count) {
    struct active_rules *used =
        memory_allocate_zeroed(1, sizeof *used + part_count * sizeof(struct active_rules *));
    struct sinks *sinks = used != NULL ? sinks_create(rules, callbacks) : NULL;
    if (sinks == NULL) {
        memory_free(used);
        ruleset_free(rules);
        return NULL;
    }
    used->rules = rules;
    used->sinks = sinks;
    used->users = 1;
    return used;
}

struct active_rules *active_rules_create(struct ruleset *rules,
                                         const struct sinks_callbacks *callbacks) {
    return create(rules, callbacks, 0);
}

struct active_rules *active_rules_stack(struct active_rules *const *parts, size_t count,
                                        const struct sinks_callbacks *callbacks) {
    struct ruleset **sets = memory_allocate_zeroed(count, sizeof(struct ruleset *));
    if (sets == NULL) {
        return NULL;
    }
    for (size_t i = 0; i < count; i++) {
        sets[i] = parts[i]->rules;
    }
    struct ruleset *rules = layers_stack(sets, count);
    memory_free(sets);
    struct active_rules *stack = rules != NULL ? create(rules, callbacks, count) : NULL;
    for (size_t i = 0; stack != NULL && i < count; i++) {
        stack->parts[stack->part_count++] = active_rules_ref(parts[i]);
    }
    return stack;
}

struct active_rules *active_rules_ref(struct active_rules *used) {
    used->users++;
    return used;
}

static void destroy(struct active_rules *used) {
    sinks_free(used->sinks);
    ruleset_free(used->rules);
    memory_free(used);
}

void active_rules_unref(struct active_rules *used) {
    if (used == NULL || --used->users > 0) {
        return;
    }
    sinks_free(used->sinks);
    ruleset_free(used->rules);
    for (size_t i = 0; i < used->part_count; i++) {
        if (--used->parts[i]->users == 0) {
            destroy(used->parts[i]);
        }
    }
    memory_free(used);
}

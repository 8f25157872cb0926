#include "engine/remember.h"

size_t remember_index_of(const struct ruleset *rules, const char *name) {
    size_t index = 0;
    while (index < rules->remembered_count && strcmp(rules->remembered[index].name, name) != 0) {
        index++;
    }
    return index;
}

static struct ruleset *layer_with_name(const struct ruleset *rules, const char *name) {
    for (size_t i = 0; rules->has_remembered && i < rules->layer_count; i++) {
        if (remember_index_of(rules->layers[i], name) < rules->layers[i]->remembered_count) {
            return rules->layers[i];
        }
    }
    return NULL;
}

const struct remembered *remember_find(const struct ruleset *rules, const char *name) {
    const struct ruleset *layer = layer_with_name(rules, name);
    return layer != NULL ? &layer->remembered[remember_index_of(layer, name)] : NULL;
}

void remember_groups(const struct engine *engine, const struct rule *rule, struct text text) {
    const struct regex *pattern = rule->pattern;
    struct ruleset *rules = rule->set;
    for (uint32_t i = 0; pattern != NULL && i < regex_name_count(pattern); i++) {
        const char *name = regex_name(pattern, i);
        const struct text value = regex_named_group(pattern, &engine->workspace->regex, text, name);
        if (value.bytes == NULL) {
            continue;
        }
        workspace_set_value(engine->workspace, name, value, false);
        if (lock_acquire(&rules->lock, LOCK_TIMEOUT_MS)) {
            struct remembered *shared = &rules->remembered[remember_index_of(rules, name)];
            buffer_trim(&shared->value);
            shared->is_set = buffer_append(&shared->value, value);
            lock_release(&rules->lock);
        }
    }
}

struct text remember_lookup(const struct engine *engine, const char *name) {
    struct workspace *workspace = engine->workspace;
    const struct own_value *own = workspace_value(workspace, name);
    if (own != NULL) {
        return buffer_text(&own->value);
    }
    struct ruleset *rules = layer_with_name(engine->rules, name);
    bool copied = false;
    if (rules != NULL && lock_acquire(&rules->lock, LOCK_TIMEOUT_MS)) {
        const struct remembered *shared = remember_find(rules, name);
        buffer_clear(&workspace->other_text);
        copied =
            shared->is_set && buffer_append(&workspace->other_text, buffer_text(&shared->value));
        lock_release(&rules->lock);
    }
    return copied ? buffer_text(&workspace->other_text) : (struct text){NULL, 0};
}

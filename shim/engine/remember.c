#include "engine/remember.h"

size_t remember_index_of(const struct ruleset *rules, const char *name) {
    size_t index = 0;
    while (index < rules->remembered_count && strcmp(rules->remembered[index].name, name) != 0) {
        index++;
    }
    return index;
}

static void store(struct remembered *slot, struct text value) {
    buffer_trim(&slot->value);
    slot->is_set = buffer_append(&slot->value, value);
}

void remember_groups(const struct engine *engine, const struct regex *pattern, struct text text) {
    struct ruleset *rules = engine->rules;
    for (uint32_t i = 0; pattern != NULL && i < regex_name_count(pattern); i++) {
        const char *name = regex_name(pattern, i);
        const struct text value = regex_named_group(pattern, &engine->workspace->regex, text, name);
        if (value.bytes == NULL) {
            continue;
        }
        workspace_set_value(engine->workspace, name, value, false);
        if (lock_acquire(&rules->lock, LOCK_TIMEOUT_MS)) {
            store(&rules->remembered[remember_index_of(rules, name)], value);
            lock_release(&rules->lock);
        }
    }
}

struct text remember_lookup(const struct engine *engine, const char *name) {
    struct ruleset *rules = engine->rules;
    struct workspace *workspace = engine->workspace;
    const struct own_value *own = workspace_value(workspace, name);
    if (own != NULL) {
        return buffer_text(&own->value);
    }
    const size_t index = remember_index_of(rules, name);
    bool copied = false;
    if (index < rules->remembered_count && lock_acquire(&rules->lock, LOCK_TIMEOUT_MS)) {
        const struct remembered *shared = &rules->remembered[index];
        buffer_clear(&workspace->other_text);
        copied =
            shared->is_set && buffer_append(&workspace->other_text, buffer_text(&shared->value));
        lock_release(&rules->lock);
    }
    return copied ? buffer_text(&workspace->other_text) : (struct text){NULL, 0};
}

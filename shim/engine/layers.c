#include "engine/layers.h"

static void merge_settings(struct ruleset *stack, const struct ruleset *layer) {
    if (!ruleset_gives(stack, SETTING_SCOPE)) {
        stack->scope_all = layer->scope_all;
    }
    if (!ruleset_gives(stack, SETTING_HOLD_MS) && ruleset_gives(layer, SETTING_HOLD_MS)) {
        stack->hold_ms = layer->hold_ms;
    }
    if (!ruleset_gives(stack, SETTING_WHOLE_LINES) && ruleset_gives(layer, SETTING_WHOLE_LINES)) {
        stack->whole_lines = layer->whole_lines;
    }
    stack->given_settings |= layer->given_settings;
    stack->program = layer->program;
    stack->service = stack->service ?: layer->service;
    stack->paused = stack->paused ?: layer->paused;
    stack->summary = stack->summary ?: layer->summary;
    stack->recording = stack->recording ?: layer->recording;
}

static void merge_needs(struct ruleset *stack, const struct ruleset *layer) {
    stack->needs_caller |= layer->needs_caller;
    stack->needs_whole_stack |= layer->needs_whole_stack;
    stack->needs_previous |= layer->needs_previous;
    stack->needs_level |= layer->needs_level;
    stack->spares_callers |= layer->spares_callers;
    stack->any_start_can_match[STREAM_STDOUT] |= layer->any_start_can_match[STREAM_STDOUT];
    stack->any_start_can_match[STREAM_STDERR] |= layer->any_start_can_match[STREAM_STDERR];
    stack->acts_twice |= layer->acts_twice;
    stack->writes_json |= layer->writes_json;
    stack->has_destinations |= layer->has_destinations;
    stack->has_replay |= layer->has_replay;
    stack->has_remembered |= layer->has_remembered;
}

struct ruleset *layers_stack(struct ruleset *const *layers, size_t count) {
    struct ruleset *stack = ruleset_create();
    struct ruleset **tried =
        stack != NULL ? ruleset_allocate(stack, count * sizeof(struct ruleset *)) : NULL;
    if (tried == NULL) {
        ruleset_free(stack);
        return NULL;
    }
    stack->layers = tried;
    stack->layer_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && layers[i] == layers[i - 1]) {
            continue;
        }
        merge_settings(stack, layers[i]);
        merge_needs(stack, layers[i]);
        if (layers[i]->count > 0) {
            tried[stack->layer_count++] = layers[i];
        }
    }
    return stack;
}

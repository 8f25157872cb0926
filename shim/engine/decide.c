#include "engine/decide.h"

#include "base/glob.h"
#include "engine/json.h"
#include "engine/layers.h"
#include "engine/remember.h"

// How much of an unfinished line is looked at to rule it out.
enum {
    START_BYTES = 512
};

__attribute__((cold)) static void warn_of_slowness(const struct engine *engine, struct rule *rule) {
    if (atomic_exchange(&rule->warned_of_slowness, true)) {
        return;
    }
    struct buffer line = {0};
    buffer_append_string(&line, "quiet: rule ");
    buffer_append_string(&line, rule->tally->name);
    buffer_append_string(&line, ": its regex gave up on a line, so such lines pass; "
                                "anchor it, and avoid nested repeats and several .*\n");
    if (!line.failed) {
        engine->callbacks->warn(engine->context, buffer_text(&line));
    }
    buffer_free(&line);
}

__attribute__((cold)) static void warn_of_no_memory(const struct engine *engine) {
    static _Atomic bool has_warned;
    if (!atomic_exchange(&has_warned, true)) {
        engine->callbacks->warn(engine->context,
                                text_of("quiet: out of memory, so some lines pass unfiltered\n"));
    }
}

enum regex_result decide_match(const struct engine *engine, struct rule *rule, struct regex *regex,
                               struct text text) {
    struct regex_scratch *scratch = &engine->workspace->regex;
    const enum regex_result result = rule->split ? regex_match_not_empty(regex, text, scratch)
                                                 : regex_match(regex, text, scratch);
    if (result == REGEX_NO_MEMORY) {
        warn_of_no_memory(engine);
        return REGEX_GAVE_UP;
    }
    if (result == REGEX_GAVE_UP) {
        warn_of_slowness(engine, rule);
    }
    return result;
}

static bool is_in_force(const struct engine *engine, const struct rule *rule) {
    return rule_is_in_force(rule, engine->linebuf->stream);
}

static bool is_for_this_thread(const struct engine *engine, const struct ruleset *layer) {
    return layer->thread == 0 || layer->thread == engine->workspace->thread;
}

static bool any_matches(const char *glob, const struct caller *caller, size_t from, size_t to) {
    for (size_t i = from; i < to; i++) {
        if (glob_matches(glob, caller->objects[i])) {
            return true;
        }
    }
    return false;
}

static bool has_shared_object(const struct caller *caller, const char *glob) {
    if (strcmp(glob, "*") == 0) {
        return caller->has_library || caller_is_library(caller);
    }
    return any_matches(glob, caller, caller->starts_in_program ? 1 : 0, caller->count) ||
           any_matches(glob, caller, caller->count, caller->count_with_outer);
}

static bool ends_in_crlf(struct line line) {
    return text_equals(text_from(line.bytes, line.body), "\r\n");
}

static bool previous_agrees(const struct engine *engine, const struct rule *rule) {
    if (rule->after == NULL) {
        return true;
    }
    const struct rule *previous = rule->set->previous[engine->linebuf->stream];
    return previous != NULL && glob_matches(rule->after, previous->tally->name);
}

static bool is_excepted(const struct rule *rule, const struct caller *caller) {
    for (size_t i = 0; i < rule->except_library.count; i++) {
        if (caller->count == 0 || glob_matches(rule->except_library.items[i], caller->objects[0])) {
            return true;
        }
    }
    return false;
}

bool decide_by_caller(const struct rule *rule, const struct caller *caller) {
    if (caller == NULL || is_excepted(rule, caller)) {
        return false;
    }
    if (rule->only_libraries) {
        return caller_is_library(caller);
    }
    return (rule->library == NULL || any_matches(rule->library, caller, 0, caller->count)) &&
           (rule->via == NULL || has_shared_object(caller, rule->via));
}

// A muted library prints many lines in a row, and matching its name costs more than dropping one.
static bool caller_agrees(const struct engine *engine, struct rule *rule, struct subject *subject) {
    const struct caller *caller = subject_caller(engine, subject);
    if (caller == NULL) {
        return false;
    }
    if (caller == rule->selected_caller) {
        return true;
    }
    const bool agrees = decide_by_caller(rule, caller);
    if (agrees && (subject->caller_is_lasting || caller->is_lasting)) {
        atomic_store_explicit(&rule->selected_caller, caller, memory_order_relaxed);
    }
    return agrees;
}

// A reader of JSON lines does not take a bare '\r' for the end of one.
static bool is_json_line(struct text line) {
    return !text_ends_with(line, '\r') && json_is_object(line);
}

// The keys beside the pattern, the cheapest first.
static bool conditions_hold(const struct engine *engine, struct rule *rule,
                            struct subject *subject) {
    return (subject->own_level == LEVEL_NONE || subject->own_level > rule->except_level) &&
           previous_agrees(engine, rule) &&
           !(rule->except_json && is_json_line(subject->line.bytes)) &&
           (!rule_selects_by_caller(rule) || caller_agrees(engine, rule, subject));
}

static bool was_filtered(const struct engine *engine, const struct subject *subject) {
    return engine->callbacks->was_filtered != NULL &&
           engine->callbacks->was_filtered(engine->context, subject->line.bytes);
}

static bool applies(const struct engine *engine, struct rule *rule, struct subject *subject) {
    if (!is_in_force(engine, rule) || (rule->frame && !ends_in_crlf(subject->line)) ||
        (subject->remembered_by & rule->remember_bit) != 0) {
        return false;
    }
    const enum regex_result result =
        rule->pattern ? decide_match(engine, rule, rule->pattern, subject->text) : REGEX_MATCH;
    if (result != REGEX_MATCH || !conditions_hold(engine, rule, subject)) {
        subject->is_exempt = result == REGEX_GAVE_UP;
        return false;
    }
    const bool is_harmless_twice = rule->action == ACTION_DROP || rule->action == ACTION_REMEMBER;
    subject->is_exempt = !is_harmless_twice && was_filtered(engine, subject);
    return !subject->is_exempt;
}

struct rule *decide_among(const struct engine *engine, struct subject *subject, size_t layer,
                          struct candidates *candidates, size_t first_rule) {
    const struct ruleset *set = engine->rules->layers[layer];
    size_t index = 0;
    while (!subject->is_exempt && prefilter_next(set->prefilter, candidates, &index)) {
        struct rule *rule = &set->rules[index];
        subject->rule_number = layer * RULE_NUMBERS_PER_LAYER + index;
        if (subject->rule_number < first_rule || !applies(engine, rule, subject)) {
            continue;
        }
        if (rule->action != ACTION_REMEMBER) {
            return rule;
        }
        subject->remembered_now |= rule->remember_bit;
        tally_message(rule->tally, OUTCOME_MATCHED, subject->text);
        remember_groups(engine, rule, subject->text);
    }
    return NULL;
}

struct rule *decide(const struct engine *engine, struct subject *subject, size_t first_rule) {
    const struct ruleset *rules = engine->rules;
    struct rule *rule = NULL;
    for (size_t layer = first_rule / RULE_NUMBERS_PER_LAYER;
         layer < rules->layer_count && rule == NULL; layer++) {
        if (is_for_this_thread(engine, rules->layers[layer])) {
            struct candidates candidates;
            prefilter_search(rules->layers[layer]->prefilter, subject->text, &candidates);
            rule = decide_among(engine, subject, layer, &candidates, first_rule);
        }
    }
    return rule;
}

static bool must_see_every_line(const struct ruleset *rules, enum stream stream) {
    const struct rule_numbers unindexed = prefilter_unindexed(rules->prefilter);
    for (size_t i = 0; i < unindexed.count; i++) {
        if (rule_is_in_force(&rules->rules[unindexed.numbers[i]], stream)) {
            return true;
        }
    }
    return unindexed.numbers == NULL;
}

size_t decide_skip(const struct engine *engine, struct text input, size_t at, struct skim *skim) {
    const struct ruleset *set = layers_only_one(engine->rules);
    if (set == NULL || set->needs_level) {
        return at;
    }
    if (skim->past_first_hit == 0 &&
        (engine->callbacks->observe != NULL || must_see_every_line(set, engine->linebuf->stream))) {
        skim->past_first_hit = SIZE_MAX;
    }
    const size_t end = prefilter_skim(set->prefilter, input, at, skim);
    if (end > at) {
        engine_observe(engine, NULL, VERDICT_PASS, text_slice(input, at, end));
    }
    return end;
}

static bool could_apply_in(const struct engine *engine, const struct ruleset *rules,
                           struct text text, bool only_with_caller) {
    for (size_t i = 0; i < rules->count; i++) {
        const struct rule *rule = &rules->rules[i];
        // Any rule may apply to what a split leaves over.
        if (!is_in_force(engine, rule) ||
            (only_with_caller && !rule->needs_caller && !rule->split)) {
            continue;
        }
        if (rule->pattern == NULL ||
            (prefilter_allows_start(rules->prefilter, i, text) &&
             regex_could_match(rule->pattern, text, &engine->workspace->regex))) {
            return true;
        }
    }
    return false;
}

static bool could_apply(const struct engine *engine, struct text start, bool only_with_caller) {
    start.length = start.length < START_BYTES ? start.length : START_BYTES;
    const struct text text = line_text(line_first(start), &engine->workspace->other_text);
    for (size_t i = 0; i < engine->rules->layer_count; i++) {
        if (could_apply_in(engine, engine->rules->layers[i], text, only_with_caller)) {
            return true;
        }
    }
    return false;
}

bool decide_could_apply(const struct engine *engine, struct text start) {
    return engine->rules->any_start_can_match[engine->linebuf->stream] ||
           could_apply(engine, start, false);
}

bool engine_wants_caller(const struct engine *engine, struct text start) {
    return engine->rules->needs_level ||
           (engine->rules->needs_caller && could_apply(engine, start, true));
}

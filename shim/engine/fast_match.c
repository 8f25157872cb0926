#include "engine/fast_match.h"

#include "base/glob.h"
#include "engine/act.h"
#include "engine/decide.h"
#include "engine/layers.h"

// A stack is made anew for every change, so a deep one is not worth examining.
enum {
    MAX_EXAMINED_LAYERS = 8
};

static bool only_drops(const struct rule *rule) {
    return rule->action == ACTION_DROP && rule->dropped == NULL && rule->block.kind == BLOCK_NONE &&
           !rule->split && rule->set->collect == NULL;
}

static enum fast_result result_for_rules(const struct ruleset *rules, enum stream stream,
                                         struct rule_numbers candidates) {
    enum fast_result fast_result = FAST_MATCH_PASSES;
    for (size_t i = 0; i < candidates.count && fast_result != FAST_MATCH_NEEDS_ENGINE; i++) {
        const struct rule *rule = &rules->rules[candidates.numbers[i]];
        if (rule_is_in_force(rule, stream)) {
            fast_result = only_drops(rule) ? FAST_MATCH_MAY_DROP : FAST_MATCH_NEEDS_ENGINE;
        }
    }
    return fast_result;
}

__attribute__((noinline)) static enum fast_result result_for_start(const struct ruleset *rules,
                                                                   enum stream stream,
                                                                   struct text start,
                                                                   struct regex_scratch *scratch) {
    const struct rule_numbers unindexed = prefilter_unindexed(rules->prefilter);
    enum fast_result fast_result = FAST_MATCH_PASSES;
    for (size_t i = 0; i < unindexed.count && fast_result != FAST_MATCH_NEEDS_ENGINE; i++) {
        const struct rule *rule = &rules->rules[unindexed.numbers[i]];
        if (rule_is_in_force(rule, stream) &&
            (rule->pattern == NULL || regex_could_match(rule->pattern, start, scratch))) {
            fast_result = only_drops(rule) ? FAST_MATCH_MAY_DROP : FAST_MATCH_NEEDS_ENGINE;
        }
    }
    return fast_result;
}

// Rules without a literal, such as ^$, are mostly ruled out by a line's first byte.
static enum fast_result cached_result_for_start(struct ruleset *rules, enum stream stream,
                                                struct line line, struct regex_scratch *scratch) {
    const unsigned char first = (unsigned char)line.bytes.bytes[0];
    const bool may_be_empty = line.body == 0 || first == '\0';
    _Atomic uint8_t *known = &rules->fast_results[stream][may_be_empty ? 0 : first];
    if (*known == 0) {
        const struct text start = text_slice(line.bytes, 0, may_be_empty ? 0 : 1);
        *known = (uint8_t)result_for_start(rules, stream, start, scratch);
    }
    return (enum fast_result) * known;
}

static bool is_one_plain_line(struct text lines, struct fast_match *fast_match) {
    fast_match->line = line_first(lines);
    return fast_match->line.bytes.length == lines.length && !fast_match->line.has_escapes &&
           fast_match->line.body <= LINE_LIMIT;
}

static enum fast_result match_in_layer(struct ruleset *rules, enum stream stream, struct text lines,
                                       struct regex_scratch *scratch,
                                       struct fast_match *fast_match) {
    const struct rule_numbers unindexed = prefilter_unindexed(rules->prefilter);
    const bool has_unindexed = result_for_rules(rules, stream, unindexed) != FAST_MATCH_PASSES;
    if (unindexed.numbers == NULL || (has_unindexed && !is_one_plain_line(lines, fast_match))) {
        return FAST_MATCH_NEEDS_ENGINE;
    }
    const enum fast_result by_start =
        has_unindexed ? cached_result_for_start(rules, stream, fast_match->line, scratch)
                      : FAST_MATCH_PASSES;
    if (by_start == FAST_MATCH_NEEDS_ENGINE) {
        return FAST_MATCH_NEEDS_ENGINE;
    }
    struct candidates *candidates = &fast_match->candidates;
    prefilter_search(rules->prefilter, lines, candidates);
    const enum fast_result by_literals = result_for_rules(
        rules, stream, (struct rule_numbers){candidates->count, candidates->found});
    if (by_literals == FAST_MATCH_NEEDS_ENGINE || candidates->overflowed) {
        return FAST_MATCH_NEEDS_ENGINE;
    }
    if (has_unindexed) {
        return by_start == FAST_MATCH_PASSES ? by_literals : by_start;
    }
    // An escape can stand in the middle of a literal.
    if (by_literals == FAST_MATCH_PASSES) {
        return text_contains(lines, ESCAPE) ? FAST_MATCH_NEEDS_ENGINE : FAST_MATCH_PASSES;
    }
    return is_one_plain_line(lines, fast_match) ? FAST_MATCH_MAY_DROP : FAST_MATCH_NEEDS_ENGINE;
}

static enum fast_result match_in_stack(const struct ruleset *rules, enum stream stream,
                                       struct text lines, struct regex_scratch *scratch,
                                       struct fast_match *fast_match) {
    for (size_t i = 0; i < rules->layer_count; i++) {
        if (match_in_layer(rules->layers[i], stream, lines, scratch, fast_match) !=
            FAST_MATCH_PASSES) {
            return FAST_MATCH_NEEDS_ENGINE;
        }
    }
    return FAST_MATCH_PASSES;
}

enum fast_result fast_match_lines(struct ruleset *rules, enum stream stream, struct text lines,
                                  struct regex_scratch *scratch, struct fast_match *fast_match) {
    struct ruleset *only = layers_only_one(rules);
    const enum fast_result result = only != NULL
                                        ? match_in_layer(only, stream, lines, scratch, fast_match)
                                        : match_in_stack(rules, stream, lines, scratch, fast_match);
    // The next line may take its level from these.
    return result == FAST_MATCH_PASSES && rules->needs_level ? FAST_MATCH_NEEDS_ENGINE : result;
}

void fast_match_let_pass(struct ruleset *rules, enum stream stream) {
    note_previous_rule(rules, stream, NULL);
}

bool fast_match_drops(struct engine *engine, struct fast_match *fast_match) {
    struct subject subject = {.caller_is_lasting = true};
    subject_begin(engine, &subject, fast_match->line);
    own_level_advance(engine, &subject);
    fast_match->candidates.text = subject.text;
    struct rule *rule = decide_among(engine, &subject, 0, &fast_match->candidates, 0);
    if (rule != NULL && (act_is_plain_pass(engine, rule) || act_is_allowed(engine))) {
        return !act(engine, rule, &subject, fast_match->line.bytes);
    }
    engine_observe(engine, NULL, VERDICT_PASS, fast_match->line.bytes);
    return false;
}

// `library` also looks at the shared objects beyond the printer, up to the program.
static bool looks_beyond(const struct rule *rule, const struct caller *printer) {
    return rule->needs_whole_stack ||
           (rule->library != NULL && !printer->starts_in_program &&
            (printer->count == 0 || !glob_matches(rule->library, printer->objects[0])));
}

uintptr_t fast_match_examine_caller(const struct ruleset *rules, const struct caller *caller) {
    if (rules->layer_count > MAX_EXAMINED_LAYERS) {
        return CALLER_NEEDS_STACK;
    }
    bool needs_stack = false;
    bool could_apply[STREAM_COUNT] = {rules->needs_previous, rules->needs_previous};
    for (size_t layer = 0; layer < rules->layer_count; layer++) {
        const struct ruleset *set = rules->layers[layer];
        for (size_t i = 0; i < set->count; i++) {
            const struct rule *rule = &set->rules[i];
            const bool agrees = !rule_selects_by_caller(rule) || decide_by_caller(rule, caller);
            needs_stack |= !rule->for_other_program && looks_beyond(rule, caller);
            could_apply[STREAM_STDOUT] |= agrees && rule_is_in_force(rule, STREAM_STDOUT);
            could_apply[STREAM_STDERR] |= agrees && rule_is_in_force(rule, STREAM_STDERR);
        }
    }
    return (needs_stack ? CALLER_NEEDS_STACK : 0U) |
           (could_apply[STREAM_STDOUT] ? 0U : CALLER_IGNORED_ON_STDOUT) |
           (could_apply[STREAM_STDERR] ? 0U : CALLER_IGNORED_ON_STDERR);
}

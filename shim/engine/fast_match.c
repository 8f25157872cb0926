#include "engine/fast_match.h"

#include "engine/act.h"
#include "engine/decide.h"

static bool only_drops(const struct rule *rule) {
    return rule->action == ACTION_DROP && rule->dropped == NULL && rule->block.kind == BLOCK_NONE &&
           !rule->split;
}

static enum outlook weigh(const struct ruleset *rules, enum stream stream,
                          struct rule_numbers candidates) {
    enum outlook outlook = OUTLOOK_PASSES;
    for (size_t i = 0; i < candidates.count && outlook != OUTLOOK_NEEDS_JUDGE; i++) {
        const struct rule *rule = &rules->rules[candidates.numbers[i]];
        if (rule_is_in_force(rule, stream)) {
            outlook = only_drops(rule) ? OUTLOOK_MAY_DROP : OUTLOOK_NEEDS_JUDGE;
        }
    }
    return outlook;
}

__attribute__((noinline)) static enum outlook weigh_start(const struct ruleset *rules,
                                                          enum stream stream, struct text start,
                                                          struct regex_scratch *scratch) {
    const struct rule_numbers unindexed = prefilter_unindexed(rules->prefilter);
    enum outlook outlook = OUTLOOK_PASSES;
    for (size_t i = 0; i < unindexed.count && outlook != OUTLOOK_NEEDS_JUDGE; i++) {
        const struct rule *rule = &rules->rules[unindexed.numbers[i]];
        if (rule_is_in_force(rule, stream) &&
            (rule->pattern == NULL || regex_could_match(rule->pattern, start, scratch))) {
            outlook = only_drops(rule) ? OUTLOOK_MAY_DROP : OUTLOOK_NEEDS_JUDGE;
        }
    }
    return outlook;
}

// Rules without a literal, such as ^$, are mostly ruled out by a line's first byte.
static enum outlook recall_start(struct ruleset *rules, enum stream stream, struct line line,
                                 struct regex_scratch *scratch) {
    const unsigned char first = (unsigned char)line.bytes.bytes[0];
    const bool may_be_empty = line.body == 0 || first == '\0';
    _Atomic uint8_t *known = &rules->outlooks[stream][may_be_empty ? 0 : first];
    if (*known == 0) {
        const struct text start = text_slice(line.bytes, 0, may_be_empty ? 0 : 1);
        *known = (uint8_t)weigh_start(rules, stream, start, scratch);
    }
    return (enum outlook) * known;
}

static bool is_one_plain_line(struct text lines, struct glance *glance) {
    glance->line = line_first(lines);
    return glance->line.bytes.length == lines.length && !glance->line.has_escapes &&
           glance->line.body <= LINE_LIMIT;
}

enum outlook glance_at(struct ruleset *rules, enum stream stream, struct text lines,
                       struct regex_scratch *scratch, struct glance *glance) {
    const struct rule_numbers unindexed = prefilter_unindexed(rules->prefilter);
    const bool has_unindexed = weigh(rules, stream, unindexed) != OUTLOOK_PASSES;
    if (unindexed.numbers == NULL || (has_unindexed && !is_one_plain_line(lines, glance))) {
        return OUTLOOK_NEEDS_JUDGE;
    }
    const enum outlook by_start =
        has_unindexed ? recall_start(rules, stream, glance->line, scratch) : OUTLOOK_PASSES;
    if (by_start == OUTLOOK_NEEDS_JUDGE) {
        return OUTLOOK_NEEDS_JUDGE;
    }
    struct candidates *candidates = &glance->candidates;
    prefilter_search(rules->prefilter, lines, candidates);
    const enum outlook by_literals =
        weigh(rules, stream, (struct rule_numbers){candidates->count, candidates->found});
    if (by_literals == OUTLOOK_NEEDS_JUDGE || candidates->overflowed) {
        return OUTLOOK_NEEDS_JUDGE;
    }
    if (has_unindexed) {
        return by_start == OUTLOOK_PASSES ? by_literals : by_start;
    }
    // An escape can stand in the middle of a literal.
    if (by_literals == OUTLOOK_PASSES) {
        return text_contains(lines, ESCAPE) ? OUTLOOK_NEEDS_JUDGE : OUTLOOK_PASSES;
    }
    return is_one_plain_line(lines, glance) ? OUTLOOK_MAY_DROP : OUTLOOK_NEEDS_JUDGE;
}

void glance_let_pass(struct ruleset *rules, enum stream stream) {
    if (rules->needs_previous) {
        atomic_store_explicit(&rules->previous[stream], NULL, memory_order_relaxed);
    }
}

bool glance_drops(struct engine *engine, struct glance *glance) {
    struct subject subject = {0};
    regex_begin_line(&engine->workspace->regex);
    subject_read(engine, &subject, glance->line);
    glance->candidates.text = subject.text;
    struct rule *rule = decide_among(engine, &subject, &glance->candidates, 0);
    if (rule != NULL && (act_is_plain_pass(engine, rule) || act_is_allowed(engine))) {
        return !act(engine, rule, &subject, glance->line.bytes);
    }
    engine_observe(engine, NULL, VERDICT_PASS, glance->line.bytes);
    return false;
}

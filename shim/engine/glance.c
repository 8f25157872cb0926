#include "engine/glance.h"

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

enum outlook glance_at(const struct ruleset *rules, enum stream stream, struct text lines,
                       struct glance *glance) {
    const struct rule_numbers unindexed = prefilter_unindexed(rules->prefilter);
    const enum outlook always = weigh(rules, stream, unindexed);
    if (always == OUTLOOK_NEEDS_JUDGE || unindexed.numbers == NULL) {
        return OUTLOOK_NEEDS_JUDGE;
    }
    struct candidates *candidates = &glance->candidates;
    prefilter_search(rules->prefilter, lines, candidates);
    const enum outlook found =
        weigh(rules, stream, (struct rule_numbers){candidates->count, candidates->found});
    if (found == OUTLOOK_NEEDS_JUDGE || candidates->overflowed) {
        return OUTLOOK_NEEDS_JUDGE;
    }
    // An escape can stand in the middle of a literal.
    if (always == OUTLOOK_PASSES && found == OUTLOOK_PASSES) {
        return text_contains(lines, ESCAPE) ? OUTLOOK_NEEDS_JUDGE : OUTLOOK_PASSES;
    }
    glance->line = line_first(lines);
    const bool is_simple = glance->line.bytes.length == lines.length && !glance->line.has_escapes &&
                           glance->line.body <= LINE_LIMIT;
    return is_simple ? OUTLOOK_MAY_DROP : OUTLOOK_NEEDS_JUDGE;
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

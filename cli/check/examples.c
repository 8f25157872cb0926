#include "cli/check/examples.h"

#include "cli/check/reach.h"
#include "cli/filter/offline.h"
#include "cli/report.h"

struct trial {
    struct offline offline; // first, as the engine's context stands for both
    const struct rule *rule;
    bool applied;
    bool missed_some;         // part of the text was not the rule's
    const struct rule *rival; // the first other rule that decided a part
};

static void observe(void *context, const struct rule *rule, enum verdict verdict,
                    struct text bytes) {
    (void)verdict;
    (void)bytes;
    struct trial *trial = context;
    if (rule == trial->rule) {
        trial->applied = true;
        return;
    }
    trial->missed_some = true;
    trial->rival = trial->rival != NULL ? trial->rival : rule;
}

// Selecting visits every rule, which is too slow to do for each example of a large file.
static void select_program(struct ruleset *rules, const char *program) {
    if (strcmp(rules->program, program != NULL ? program : "") != 0) {
        ruleset_select_program(rules, program);
    }
}

// The text comes from where the rule asks for, whatever globs name that.
static void filter_as_own(struct trial *trial, struct ruleset *rules, struct rule *rule,
                          struct text text) {
    select_program(rules, rule->program);
    const struct rule whole = *rule;
    rule->for_other_program = false;
    rule->library = rule->via = rule->after = NULL;
    rule->except_library.count = 0;
    rules->previous[trial->offline.linebuf.stream] = NULL;
    engine_feed(&trial->offline.engine, text);
    if (!text_ends_with(text, '\n')) {
        engine_feed(&trial->offline.engine, text_of("\n"));
    }
    engine_finish(&trial->offline.engine);
    rule->for_other_program = whole.for_other_program;
    rule->library = whole.library;
    rule->via = whole.via;
    rule->after = whole.after;
    rule->except_library = whole.except_library;
}

static void try_on(struct trial *trial, struct ruleset *rules, struct rule *rule,
                   enum stream stream, const char *text) {
    struct engine_callbacks callbacks = OFFLINE_CALLBACKS;
    callbacks.observe = observe;
    *trial = (struct trial){.rule = rule};
    offline_begin(&trial->offline, rules, &callbacks, stream, rule->library ?: rule->via);
    const uint64_t matched_before = tally_read(rule->tally, OUTCOME_MATCHED);
    filter_as_own(trial, rules, rule, text_of(text));
    offline_free(&trial->offline);
    // These two leave the line, or the rest of it, to other rules.
    if (rule->action == ACTION_REMEMBER) {
        trial->applied = tally_read(rule->tally, OUTCOME_MATCHED) > matched_before;
    }
    trial->missed_some &= rule->action != ACTION_REMEMBER && !rule->split;
}

static void try_on_its_streams(struct trial *trial, struct ruleset *rules, struct rule *rule,
                               const char *text) {
    *trial = (struct trial){0};
    for (enum stream stream = STREAM_STDOUT; stream < STREAM_COUNT && !trial->applied; stream++) {
        if (rule->on_stream[stream]) {
            try_on(trial, rules, rule, stream, text);
        }
    }
}

static bool example_holds(struct ruleset *rules, struct rule *rule, const char *text) {
    struct trial trial;
    try_on_its_streams(&trial, rules, rule, text);
    const char *name = rule->tally->name;
    if ((trial.applied && !trial.missed_some) ||
        (trial.rival != NULL && rules_may_overlap(trial.rival, rule))) {
        return true;
    }
    if (trial.applied) {
        report_on_rule(rule, true, text,
                       "rule %s takes only some lines of this example; change its `block`, or "
                       "shorten the example",
                       name);
    } else if (trial.rival != NULL && trial.rival < rule) {
        report_on_rule(rule, true, text,
                       "rule %s (%s:%u) decides this example before rule %s can; narrow that "
                       "rule, or swap the two",
                       trial.rival->tally->name, trial.rival->file, trial.rival->line, name);
    } else {
        report_on_rule(rule, true, text,
                       "rule %s does not match this example; widen the rule, or fix the example",
                       name);
    }
    return false;
}

static bool counterexample_holds(struct ruleset *rules, struct rule *rule, const char *text) {
    struct trial trial;
    try_on_its_streams(&trial, rules, rule, text);
    if (trial.applied) {
        report_on_rule(rule, true, text, "rule %s matches this counterexample; narrow the rule",
                       rule->tally->name);
    }
    return !trial.applied;
}

size_t examples_run(struct ruleset *rules, struct rule *rule) {
    size_t failures = 0;
    for (size_t i = 0; i < rule->examples.count; i++) {
        failures += !example_holds(rules, rule, rule->examples.items[i]);
    }
    for (size_t i = 0; i < rule->counterexamples.count; i++) {
        failures += !counterexample_holds(rules, rule, rule->counterexamples.items[i]);
    }
    return failures;
}

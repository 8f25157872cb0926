// A fast match must leave the same text and the same counts as filtering in full.
#include "engine/fast_match.h"
#include "random_rules.h"
#include "recorder.h"
#include "unit.h"

enum {
    SEEDS = 3000
};

struct totals {
    size_t passed;
    size_t dropped;
};

static void start(struct recorder *recorder, const char *rule_file) {
    struct ruleset *rules = rules_from_text(rule_file);
    // A fast match leaves every rule that has such a destination to the engine.
    for (size_t i = 0; i < rules->count; i++) {
        rules->rules[i].dropped = NULL;
    }
    recorder_start(recorder, rules);
    recorder->caller = &FROM_VENDOR;
}

static void finish(struct recorder *recorder, struct buffer *outcome) {
    struct ruleset *rules = recorder->engine.rules;
    engine_finish(&recorder->engine);
    buffer_append(outcome, buffer_text(&recorder->stream));
    buffer_append(outcome, buffer_text(&recorder->routed));
    engine_summarize(rules, outcome);
    recorder_free(recorder);
    ruleset_free(rules);
}

static void fast_match_first(struct recorder *recorder, struct text lines, struct totals *totals) {
    struct engine *engine = &recorder->engine;
    const enum stream stream = recorder->linebuf.stream;
    struct fast_match fast_match;
    const enum fast_result fast_result =
        linebuf_is_idle(&recorder->linebuf) && text_ends_with(lines, '\n')
            ? fast_match_lines(engine->rules, stream, lines, &recorder->workspace.regex,
                               &fast_match)
            : FAST_MATCH_NEEDS_ENGINE;
    if (fast_result == FAST_MATCH_NEEDS_ENGINE) {
        recorder_feed(recorder, lines);
    } else if (fast_result == FAST_MATCH_PASSES) {
        fast_match_let_pass(engine->rules, stream);
        buffer_append(&recorder->stream, lines);
        totals->passed++;
    } else if (fast_match_drops(engine, &fast_match)) {
        totals->dropped++;
    } else {
        buffer_append(&recorder->stream, lines);
    }
}

static struct text next_lines(struct random *random, struct text log) {
    size_t length = 0;
    do {
        const char *end = memchr(log.bytes + length, '\n', log.length - length);
        length = end != NULL ? (size_t)(end - log.bytes) + 1 : log.length;
    } while (length < log.length && random_one_in(random, 5));
    return text_slice(log, 0, length);
}

static void check_seed(uint64_t seed, struct totals *totals) {
    struct random random = {seed};
    struct buffer rule_file = {0};
    struct buffer log = {0};
    random_rule_file(&random, &rule_file);
    random_log(&random, &log);
    struct recorder filtered;
    struct recorder fast;
    start(&filtered, buffer_string(&rule_file));
    start(&fast, buffer_string(&rule_file));
    for (struct text rest = buffer_text(&log); rest.length > 0;) {
        const struct text lines = next_lines(&random, rest);
        recorder_feed(&filtered, lines);
        fast_match_first(&fast, lines, totals);
        rest = text_from(rest, lines.length);
    }
    struct buffer expected = {0};
    struct buffer actual = {0};
    finish(&filtered, &expected);
    finish(&fast, &actual);
    assert_texts_equal(buffer_text(&actual), buffer_text(&expected));
    buffer_free(&expected);
    buffer_free(&actual);
    buffer_free(&rule_file);
    buffer_free(&log);
}

static void fast_match_changes_no_verdict(void **state) {
    (void)state;
    struct totals totals = {0};
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        check_seed(seed, &totals);
    }
    assert_true(totals.passed > SEEDS / 2);
    assert_true(totals.dropped > SEEDS / 20);
}

static void the_printer_alone_often_decides(void **state) {
    (void)state;
    const struct {
        const char *mute;
        const struct caller *caller;
        bool needs_stack;
        bool is_ignored;
    } rows[] = {
        {"libvendor*", &FROM_PROGRAM, false, true},
        {"libvendor*", &FROM_VENDOR, false, false},
        {"libvendor*", &FROM_OTHER, true, true},
        {"*", &FROM_PYTHON, false, true},
        {"*", &FROM_OTHER, false, false},
        {"via:libvendor*", &FROM_PROGRAM, true, true},
        {"via:libvendor*", &FROM_CALLBACK, true, false},
    };
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        struct ruleset *rules = rules_from_request((struct load_request){.mute = rows[i].mute});
        struct workspace workspace = {.previous[STREAM_STDOUT].level = LEVEL_ERROR};
        assert_int_equal(ruleset_needs_stack(rules, rows[i].caller), rows[i].needs_stack);
        assert_int_equal(fast_match_ignores(rules, &workspace, STREAM_STDOUT, rows[i].caller),
                         rows[i].is_ignored);
        assert_int_equal(workspace.previous[STREAM_STDOUT].level == LEVEL_NONE, rows[i].is_ignored);
        ruleset_free(rules);
    }
}

static void no_caller_is_ignored_on_a_stream_where_any_text_could_match(void **state) {
    (void)state;
    struct ruleset *rules =
        rules_from_request((struct load_request){.mute = "*", .config = "@floods"});
    struct workspace workspace = {0};
    assert_true(fast_match_ignores(rules, &workspace, STREAM_STDOUT, &FROM_PROGRAM));
    assert_false(fast_match_ignores(rules, &workspace, STREAM_STDERR, &FROM_PROGRAM));
    ruleset_free(rules);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fast_match_changes_no_verdict),
        cmocka_unit_test(the_printer_alone_often_decides),
        cmocka_unit_test(no_caller_is_ignored_on_a_stream_where_any_text_could_match),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
